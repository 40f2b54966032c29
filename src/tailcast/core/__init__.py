"""The question, the forecast, and the contract between methods and everything else."""
