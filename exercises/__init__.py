"""The course: eight notebooks, and the generator of the students' copies."""
