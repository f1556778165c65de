"""Prints tests/data/density/expected.json: what pandas, scipy and statsmodels make of data/llm.csv.

Run it from the repository root, and again whenever that table changes.
"""

import json

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, special, stats

TABLE = pd.read_csv("data/llm.csv", index_col="Model Name", parse_dates=["Model Release Date"])
SIZE = TABLE["Quantized Model Size"]
TARGETS = {"MMLU-Pro": "MMLU", "MMLU-Redux": "MMLU", "SWE-Bench-Pro": "MMLU-Pro", "LiveCodeBench": "MMLU-Pro"}
CHANCE = {"MMLU": 25, "MMLU-Redux": 25, "MMLU-Pro": 10}
PRIOR_TERMS = [1.13, -0.15, 1.25, -1.02]


def regress(x, y, weights=None):
    weights = np.ones(len(x)) if weights is None else np.asarray(weights)
    return sm.WLS(np.asarray(y), sm.add_constant(np.asarray(x)), weights / weights.mean()).fit()


def fit_pair(rows, x, weights):
    rows = rows.dropna(subset=[x, TARGETS[x]])
    weight = None if weights is None else weights.loc[rows.index, [x, TARGETS[x]]].min(axis=1)
    return regress(rows[x], rows[TARGETS[x]], weight)


def leave_one_out(fit):
    """By refitting without each point in turn."""
    x, y, weights = fit.model.exog[:, 1], fit.model.endog, fit.model.weights
    errors = []
    for i in range(len(x)):
        others = np.arange(len(x)) != i
        errors.append(y[i] - np.polyval(np.polyfit(x[others], y[others], 1, w=np.sqrt(weights[others])), x[i]))
    return np.sqrt(np.average(np.square(errors), weights=weights))


def diagnose(rows, name, weights=None, bridge_rows=None):
    fit = fit_pair(rows, name, weights)
    coefficients, covariance, freedom = fit.params, fit.cov_params(), fit.df_resid
    if TARGETS[name] != "MMLU":
        bridge = fit_pair(rows if bridge_rows is None else bridge_rows, "MMLU-Pro", weights)
        (a1, b1), (a2, b2) = fit.params, bridge.params
        jacobian = np.array([[1, a1], [0, b1]])
        coefficients = np.array([a2 + b2 * a1, b2 * b1])
        covariance = b2**2 * covariance + jacobian @ bridge.cov_params() @ jacobian.T
        freedom = min(freedom, bridge.df_resid)
    errors = np.sqrt(np.diag(covariance))
    half = stats.t.isf(0.025, freedom) * errors
    found = {"n": int(fit.nobs), "r_squared": fit.rsquared, "loo_rmse": leave_one_out(fit)}
    for i, term in enumerate(["intercept", "slope"]):
        found[term], found[f"{term}_se"] = coefficients[i], errors[i]
        found[f"{term}_low"], found[f"{term}_high"] = coefficients[i] - half[i], coefficients[i] + half[i]
    return found | {"score_min": fit.model.exog[:, 1].min(), "score_max": fit.model.exog[:, 1].max()}


def source_weights():
    sources = pd.read_csv("data/sources.csv").pivot(index="Model Name", columns="Field", values="Source Quality")
    return sources.map({"primary": 1, "secondary": 0.5, "estimated": 0.25}.get).astype(float)


def gain(score):
    return -np.log(1 - score.where((score > 0) & (score < 100)) / 100)


def converted(name):
    line = {"slope": 1, "intercept": 0} if name == "MMLU" else diagnose(TABLE, name)
    return line["slope"] * TABLE[name] + line["intercept"]


def equivalents():
    """Each model's MMLU-equivalent with its interval, from one fit of all the abilities and curves at once."""
    scores = TABLE[list(CHANCE)].dropna(how="all")
    chance, is_given = np.array(list(CHANCE.values())), scores.notna().to_numpy()

    def curves(x):
        slopes, offsets = np.r_[1, x[:4:2]], np.r_[0, x[1:4:2]]
        return chance + (100 - chance) * special.expit(x[4:, None] * slopes + offsets)

    def residuals(x):
        return np.r_[(scores.to_numpy() - curves(x))[is_given], (x[:4] - PRIOR_TERMS) * 2.5 / 0.1]

    fit = optimize.least_squares(residuals, np.r_[PRIOR_TERMS, np.zeros(len(scores))], xtol=1e-14, ftol=1e-14)
    freedom = is_given.sum() - len(scores)
    variance = (np.square(fit.fun[:-4]).sum() + 4 * 2.5**2) / freedom
    error = np.sqrt(variance * np.diag(np.linalg.inv(fit.jac.T @ fit.jac))[4:])
    share = special.expit(fit.x[4:])
    value, margin = 25 + 75 * share, stats.t.isf(0.025, freedom) * 75 * share * (1 - share) * error
    found = pd.DataFrame({"value": value, "low": np.fmax(value - margin, 25), "high": value + margin}, scores.index)
    return found.reindex(TABLE.index)


def doubling_months(days, density, last_day):
    """Of a line through the record on every single day."""
    record = np.log2(density).groupby(days).max().reindex(range(days.min(), last_day + 1)).ffill().cummax()
    return 1 / np.polyfit(record.index / (365.25 / 12), record, 1)[0]


def trend(days, density):
    days, density, last_day = days[density.dropna().index].to_numpy(), density.dropna().to_numpy(), days.max()
    draws = np.random.default_rng(1).integers(len(days), size=(4000, len(days)))
    resampled = [doubling_months(days[draw], pd.Series(density[draw]), last_day) for draw in draws]
    return [doubling_months(days, pd.Series(density), last_day), *np.percentile(resampled, [2.5, 97.5])]


def unbeaten(cost, value):
    """By comparing every pair."""
    names = value.dropna().sort_values().index
    return [name for name in names if ((cost <= cost[name]) & (value >= value[name])).sum() == 1]


def prediction(fit, x):
    row = fit.get_prediction([1, x], weights=1).summary_frame().iloc[0]
    return {"value": row["mean"], "low": row["obs_ci_lower"], "high": row["obs_ci_upper"]}


def calibration(score):
    results = pd.read_csv("tests/data/density/invented_results.csv").query("group.isna() and chunk == 1024")
    rate = results.groupby("model")["compression_rate"].mean()
    best_files = {
        "Qwen/Qwen3-0.6B-Base": "Qwen3-0.6B-Base",
        "qwen3-1.7b-base.Q8_0.gguf": "Qwen3-1.7B-Base",
        "someone/Qwen3-4B-Base-GGUF:Q8_0": "Qwen3-4B-Base",
        "Qwen_Qwen3-8B-Base-UD-Q6_K_XL.gguf": "Qwen3-8B-Base",
        "meta-llama/Llama-3.2-3B@main": "Llama-3.2-3B",
    }
    fit = regress(rate[list(best_files)], score[list(best_files.values())])
    return {name: prediction(fit, rate[name]) for name in ["my-finetune", "someone/Qwen3-4B-Base-GGUF:Q2_K"]}


def main():
    equivalent = equivalents()
    score = equivalent["value"]
    is_guessing = (score - 25) / 75 < 0.05
    density = (gain(score) / SIZE)[~is_guessing]
    days = (TABLE["Model Release Date"] - pd.Timestamp("2023-01-01")).dt.days
    records = unbeaten(days, density)
    version_6 = TABLE[TABLE["LiveCodeBench Version"] == "v6"]
    expected = {
        "plain": {name: diagnose(TABLE, name) for name in TARGETS},
        "weighted": {name: diagnose(TABLE, name, source_weights()) for name in TARGETS},
        "instruct": {name: diagnose(TABLE.query("Type == 'instruct'"), name) for name in ["MMLU-Pro", "LiveCodeBench"]},
        "v6": {"LiveCodeBench": diagnose(version_6, "LiveCodeBench", bridge_rows=TABLE)},
        "shifts": {name: (gain(converted(name)) / gain(TABLE[name])).median() for name in TARGETS},
        "records": records,
        "frontier": unbeaten(SIZE, score[~is_guessing]),
        "doubling_months": trend(days, density),
        "equivalents": equivalent.loc[["Bonsai-8B", "Qwen3.5-9B", "Phi-2", "Phi-4"]].to_dict("index"),
        "predictions": calibration(score),
    }
    print(json.dumps(expected, indent=1))


if __name__ == "__main__":
    main()
