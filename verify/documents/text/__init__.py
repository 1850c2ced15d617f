"""From a document's blocks to its steps, each with what the text has said about its symbols."""
