"""The run file: its format, its writer, and the folder in which runs are kept."""
