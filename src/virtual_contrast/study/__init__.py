"""What a study is: its settings, cases, batches and provenance."""
