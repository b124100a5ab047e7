"""Checks each CSV file with a suite, and writes the result beside it as JSON."""

import json
import sys
from pathlib import Path

import great_expectations as gx


def main(suite_path: Path, data_paths: list[Path]) -> None:
    context = gx.get_context(mode="ephemeral")
    suite = context.suites.add(gx.ExpectationSuite(**json.loads(suite_path.read_text("utf-8"))))
    asset = context.data_sources.add_pandas("files")
    for path in data_paths:
        batch = asset.add_csv_asset(path.stem, path).add_batch_definition_whole_dataframe("all")
        validation = gx.ValidationDefinition(name=path.stem, data=batch, suite=suite)
        result = context.validation_definitions.add(validation).run()
        path.with_suffix(".json").write_text(json.dumps(result.to_json_dict()), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
