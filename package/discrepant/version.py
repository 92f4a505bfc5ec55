"""The release number, apart so that any layer can import it."""

VERSION = "0.1.0"
