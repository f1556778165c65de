#!/bin/sh
# Draws every figure in this folder. Run it from the repository root, as `make figures` does.
# The bytes repeat as long as the fonts (Inter) and the versions of cairo, Pango and libwebp do.
#
# Each CSV file is what compress_eval printed with --format csv for data/sample/*.jsonl, given:
#   results.csv     -m '*.gguf' -m distilbert/distilgpt2 -m EleutherAI/pythia-70m -m xz
#   divergence.csv  -m 'SmolLM2-135M-Q*.gguf' --reference SmolLM2-135M-F16.gguf
#   position.csv    -m HuggingFaceTB/SmolLM2-135M -m openai-community/gpt2 -m EleutherAI/pythia-70m --positions
#   training.csv    -m 'lr-*/checkpoint-*' -m gzip --chunk 64
# llama.cpp made the GGUF files of SmolLM2-135M and GPT-2. The checkpoints are of a two-layer Llama of width 64, trained
# on English from WikiText-2 at two learning rates.
set -eu
plot_density=${BIN:-.}/plot_density
folder=${1:-docs/figures}

for view in density pareto trend fits; do
    "$plot_density" -q data/llm.csv --view "$view" -o "$folder/$view.webp"
done
"$plot_density" -q data/llm.csv --width 3.3in --title '' -o "$folder/column.webp"
"$plot_density" -q data/llm.csv --view compression --with docs/figures/results.csv -o "$folder/compression.webp"
for view in divergence position training; do
    "$plot_density" -q data/llm.csv --view "$view" --with "docs/figures/$view.csv" -o "$folder/$view.webp"
done
