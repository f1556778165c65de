/* Lines against NIST's certified values; frontiers against brute force; ticks. */
#include "stats/fit.h"
#include "stats/frontier.h"
#include "stats/scale.h"
#include "support/unit.h"
#include "table/date.h"

static fit fit_of(const double *x, const double *y, size_t n) {
    fit_points points = {0};
    for (size_t i = 0; i < n; i++)
        fit_points_add(&points, x[i], y[i], 1);
    return fit_points_fit(&points);
}

/* NIST Statistical Reference Datasets, linear regression, Norris. */
TEST(the_norris_fit_has_its_certified_values) {
    static const double x[] = {0.2, 337.4, 118.2, 884.6, 10.1,  226.5, 666.3, 996.3, 448.6, 777.0, 558.2, 0.4,
                               0.6, 775.5, 666.9, 338.0, 447.5, 11.6,  556.0, 228.1, 995.8, 887.6, 120.2, 0.3,
                               0.3, 556.8, 339.1, 887.2, 999.0, 779.0, 11.1,  118.3, 229.2, 669.1, 448.9, 0.5};
    static const double y[] = {0.1, 338.8, 118.1, 888.0, 9.2,   228.1, 668.5, 998.5, 449.1, 778.9, 559.2, 0.3,
                               0.1, 778.1, 668.8, 339.3, 448.9, 10.8,  557.7, 228.3, 998.0, 888.8, 119.6, 0.3,
                               0.6, 557.6, 339.3, 888.0, 998.5, 778.9, 10.2,  117.6, 228.9, 668.4, 449.2, 0.2};
    fit f = fit_of(x, y, G_N_ELEMENTS(x));
    assert_near(f.line.slope, 1.00211681802045, 0, 1e-10);
    assert_near(f.line.intercept, -0.262323073774029, 0, 1e-10);
    assert_near(sqrt(f.line.slope_variance), 0.429796848199937e-3, 0, 1e-10);
    assert_near(sqrt(f.line.intercept_variance), 0.232818234301152, 0, 1e-10);
    assert_near(sqrt(f.line.residual_variance), 0.884796396144373, 0, 1e-10);
    assert_near(f.r_squared, 0.999993745883712, 0, 1e-10);
}

TEST(degenerate_points_give_no_line) {
    const double rising[] = {1, 2, 3};
    assert_non_null(fit_of((double[]){1, NAN, NAN}, rising, 3).fault);
    assert_non_null(fit_of((double[]){0.3, 0.1 + 0.2, 0.3}, rising, 3).fault);
    assert_non_null(fit_of(rising, (double[]){5, 5, 5}, 3).fault);
    assert_non_null(fit_of((double[]){1e200, 2e200, 4e200}, rising, 3).fault);
}

TEST(two_points_give_a_line_but_no_interval) {
    fit f = fit_of((double[]){1, 3}, (double[]){2, 8}, 2);
    estimate y = line_predict(&f.line, 2);
    assert_near(y.value, 5, 1e-12, 0);
    assert_true(isnan(y.low) && isnan(f.loo_rmse) && fit_is_weak(&f));
}

/* With one degree of freedom, t follows Cauchy's distribution; here t = sqrt(3), so p = 1/3. */
TEST(the_p_value_is_two_sided) {
    assert_near(fit_of((double[]){0, 1, 2}, (double[]){0, 1, 1}, 3).p_value, 1.0 / 3, 1e-12, 0);
}

TEST(the_frontier_holds_exactly_the_unbeaten_points) {
    enum { N = 400 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int x[N], y[N];
    frontier *f = frontier_new();
    for (int i = 0; i < N; i++) {
        x[i] = g_rand_int_range(random, 0, 40);
        y[i] = x[i] + g_rand_int_range(random, 0, 6);
        frontier_add(f, x[i], y[i], &x[i]);
    }
    g_autoptr(GPtrArray) best = frontier_finish(f);
    for (int i = 0; i < N; i++) {
        bool is_beaten = false;
        for (int j = 0; j < N; j++)
            is_beaten |= x[j] <= x[i] && y[j] >= y[i] && (x[j] < x[i] || y[j] > y[i] || j < i);
        assert_int_equal(g_ptr_array_find(best, &x[i], NULL), !is_beaten);
    }
}

static void assert_ticks(scale s, size_t n_wanted, const char *expected) {
    scale_tick ticks[SCALE_MAX_TICKS];
    g_autoptr(GString) labels = g_string_new(NULL);
    for (size_t i = 0, n = scale_ticks(&s, n_wanted, ticks); i < n; i++)
        g_string_append_printf(labels, "%s%s", i ? "," : "", ticks[i].label);
    assert_string_equal(labels->str, expected);
}

TEST(ticks_fall_on_round_values_and_calendar_boundaries) {
    assert_ticks((scale){SCALE_LINEAR, -0.05, 0.33}, 5, "0,0.1,0.2,0.3");
    assert_ticks((scale){SCALE_LOG, 0.04, 6}, 8, "0.05,0.1,0.2,0.5,1,2,5");
    assert_ticks((scale){SCALE_LOG, 0.004, 600}, 5, "0.01,0.1,1,10,100");
    assert_ticks((scale){SCALE_LOG, 3.1, 4.7}, 4, "3.5,4,4.5");
    assert_ticks((scale){SCALE_DATE, date_day(2023, 2, 24), date_day(2024, 8, 1)}, 4, "Jul 2023,Jan 2024,Jul 2024");
    assert_ticks((scale){SCALE_DATE, date_day(2011, 2, 24), date_day(2026, 8, 1)}, 4, "2015,2020,2025");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_norris_fit_has_its_certified_values),
        cmocka_unit_test(degenerate_points_give_no_line),
        cmocka_unit_test(two_points_give_a_line_but_no_interval),
        cmocka_unit_test(the_p_value_is_two_sided),
        cmocka_unit_test(the_frontier_holds_exactly_the_unbeaten_points),
        cmocka_unit_test(ticks_fall_on_round_values_and_calendar_boundaries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
