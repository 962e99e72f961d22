"""The rows that a model sees: columns, the calendar and scaling. It imports no reader."""
