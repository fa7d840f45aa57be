"""J-LOH as published: Xia, Vattathil and Scheet 2014."""
