"""The names of the files in a run's folder."""

RUN, FRAMES, SAMPLES, SUMMARY = "run.json", "frames.jsonl", "samples.f64", "summary.json"
FIGURE, PAGE = "figure.png", "report.html"
