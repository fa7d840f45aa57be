"""Which losses of one copy a sample's signal would show, place by place."""
