"""Makes the weights of the method ``pretrained``, from simulated series alone: ``make weights``."""
