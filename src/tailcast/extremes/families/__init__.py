"""One file a distribution, over the ``Fit`` that they all answer through."""
