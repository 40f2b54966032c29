"""The default method: ``pretrained`` and ``mixture``, pooled by the evidence."""
