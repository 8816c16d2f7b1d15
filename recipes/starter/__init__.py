"""The recipe for the starter model, in two stages. docs/starter-model.md has the commands."""
