"""Loads each JSON file as expectation suites, and checks each CSV file with the last suite."""

import json
import sys
from pathlib import Path

import great_expectations as gx


def main(paths: list[Path]) -> None:
    context = gx.get_context(mode="ephemeral")
    suites: list[gx.ExpectationSuite] = []
    for path in paths:
        if path.suffix == ".json":
            loaded = json.loads(path.read_text(encoding="utf-8"))
            for written in loaded if isinstance(loaded, list) else [loaded]:
                suites.append(gx.ExpectationSuite(**written))
                if len(suites[-1].expectations) != len(written["expectations"]):
                    sys.exit(f"{path}: some expectations were not loaded")
        else:
            batch = context.data_sources.pandas_default.read_csv(path, asset_name=path.stem)
            results = batch.validate(suites[-1]).results
            failed = [result.expectation_config for result in results if not result.success]
            names = sorted(config.kwargs.get("column", config.type) for config in failed)
            print(f"{path.name} fails: {', '.join(names) or 'nothing'}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
