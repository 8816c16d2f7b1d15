"""How the models and data that ship with Digit Lab are made. Not part of the wheel."""
