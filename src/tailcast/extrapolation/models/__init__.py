"""One file a model, over the residual that each continues."""
