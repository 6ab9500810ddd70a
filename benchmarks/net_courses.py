"""`backtest --method course-net` on the public transcripts."""

import time

import gradecast
from benchmarks.timing import data_folder, print_table

TERMS = {"uit": "2015-1,2015-2", "ufcg": "2011-1,2011-2,2012-1,2012-2,2013-1,2013-2"}

if __name__ == "__main__":
    data = data_folder(__doc__)
    for name, terms in TERMS.items():
        file, began = data / f"transcripts/{name}.csv", time.process_time()
        options = {"scale": "0-10", "pass_mark": 5, "method": "course-net"}
        scores = gradecast.backtest(file, terms=terms, **options).table.filter(term="all")
        print(f"{name}: {time.process_time() - began:.1f} CPU seconds")
        summary = gradecast.forecast(file, term=terms.split(",")[-1], **options).summary
        print(f"nets served {summary['served_by_nets'] / summary['forecasts']:.0%} of the last term's rows")
        shown = scores.select("method", "rows", "rmse", "auc", "within_3", "coverage")
        print_table(shown.columns, [[*row[:2], *(f"{figure:.3f}" for figure in row[2:])] for row in shown.rows()])
