"""What the tests of tables share."""


def kinds_of(encoder):
    return {column.name: column.kind for column in encoder.encodings}
