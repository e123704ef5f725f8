"""The named algorithms: a criterion, or a step function, on the shared loop."""
