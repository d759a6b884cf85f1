"""The survey of a gas that comes in wisps. Its samples are the rises of the sensors."""
