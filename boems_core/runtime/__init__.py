"""Where runs meet workers: recording a run, and the one object that holds workers, jobs and the store."""
