"""Gradient readings from the scalar sensors of a robot and its neighbours."""
