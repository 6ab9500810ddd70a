"""How well an inferred roster matches what returning students really took."""

import polars as pl

import gradecast
from benchmarks.timing import data_folder, print_table
from gradecast.forecasting.history import enrolments
from gradecast.forecasting.inferred_roster import infer_roster

TESTS = {"uit.csv": ["2015-1", "2015-2"], "ufcg.csv": ["2009-1", "2009-2"]}


def main() -> None:
    data, table = data_folder(__doc__), []
    for file, terms in TESTS.items():
        transcript = gradecast.read_transcript(
            data / "transcripts" / file, scale="0-10", pass_mark=5
        ).details.transcript
        rows = enrolments(transcript)
        for term in terms:
            earlier = rows.filter(pl.col("term") < term)
            guessed, _ = infer_roster(transcript, earlier, term)
            real = rows.filter(term=term).join(earlier, on="student", how="semi")
            right = guessed.join(real, on=["student", "course"]).height
            reached = real["student"].unique().is_in(guessed["student"].implode()).mean()
            table.append([file, term, f"{right / guessed.height:.0%}", f"{right / real.height:.0%}", f"{reached:.0%}"])
    print_table(["File", "Term", "Guesses that were right", "Enrolments guessed", "Students with a roster"], table)


if __name__ == "__main__":
    main()
