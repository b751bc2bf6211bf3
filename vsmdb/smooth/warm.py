def warm_start(model, side, ids):
    return None
