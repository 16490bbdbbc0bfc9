"""The values that everything else is made of: cases, units and checked fields."""
