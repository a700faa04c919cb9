"""The importer for lm-evaluation-harness. Only `harness` imports the harness itself."""
