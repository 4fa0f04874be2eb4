"""The catalog language, one module per topic. Attributes are named as the YAML keys are."""
