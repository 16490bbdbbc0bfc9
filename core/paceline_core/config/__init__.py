"""The project file, and the cases and benchmark files that it asks for."""
