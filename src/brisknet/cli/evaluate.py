"""`brisknet evaluate`."""

from typing import Any

from brisknet.cli.console import remark, say, say_json
from brisknet.cli.options import READING, Data, Json, ModelFile, Report, with_options
from brisknet.scores import metric_name, metric_value, score_sentence


@with_options(READING)
def evaluate(
    model_file: ModelFile,
    data: Data,
    options: dict[str, Any],
    report: Report = None,
    json: Json = False,
) -> None:
    """Score a model on data that holds the answers."""
    from brisknet.cli.opening import model_and_data

    with model_and_data(model_file, data, options, report) as (model, dataset):
        splits = model.splits(dataset)
        evaluation = model.score(splits, dataset.scored_name, remark)
        if report:
            from brisknet.report import write_report

            whole = splits[0] if isinstance(splits, list) else None
            write_report(report, model, whole, evaluation, dataset.name)
            remark(f"Wrote {report}.")
    if json:
        say_json(evaluation.summary())
        return
    say(score_sentence(evaluation.summary()))
    for name, value in list(evaluation.metrics.items())[1:]:
        say(f"  {metric_name(name):<18} {metric_value(name, value)}")
