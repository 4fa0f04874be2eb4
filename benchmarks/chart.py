"""Draws the chart of docs/benchmarks.md from the --json output of the recall and speed benchmarks."""

import argparse
import json
from pathlib import Path

COLOURS = {"Memseek": "#1f6feb", "mem0": "#8c959f", "LangGraph": "#c9d1d9"}


def keep_for_chart(path, group, figures):
    """Adds one group of bars to the file, if one was named, so that parts can be measured in separate runs."""
    if path:
        kept = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(kept | {group: figures}))


def draw(axes, figures, title, number_format):
    for place, (store, colour) in enumerate(COLOURS.items()):
        positions = [group + (place - 1) * 0.27 for group in range(len(figures))]
        bars = axes.bar(
            positions, [values[store] for values in figures.values()], 0.25, color=colour, label=store
        )
        axes.bar_label(bars, fmt=number_format, fontsize=9)
    axes.set_xticks(range(len(figures)), figures)
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_yticks([])
    axes.margins(y=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)


def main():
    import matplotlib as mpl
    from matplotlib.figure import Figure

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recall", type=Path)
    parser.add_argument("speed", type=Path)
    parser.add_argument("picture", type=Path, help="an .svg or .png file to write")
    options = parser.parse_args()

    mpl.rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    recall, speed = figure.subplots(1, 2)
    draw(recall, json.loads(options.recall.read_text()), "Recall@10 (higher is better)", "%.2f")
    draw(
        speed,
        json.loads(options.speed.read_text()),
        "Median search in ms, entities x records (lower is better)",
        "%.1f",
    )
    figure.legend(*recall.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(options.picture)


if __name__ == "__main__":
    main()
