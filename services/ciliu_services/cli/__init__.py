"""The ciliu command. Commands import what they need when they run, so that starting is quick."""
