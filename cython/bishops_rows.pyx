"""Converts rows of cell numbers to text, in one pass over a flat array of 16-bit or 32-bit cells.

A line is formatted one number at a time. A drawing is a copy of a template, with one byte
overwritten per bishop.
"""

cimport cython
from cpython.buffer cimport PyBUF_ND, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from decimal_format cimport VECTOR_BYTES, write_uint64


cdef enum:
    MAX_FIELD_BYTES = 11  # ten digits and a separator


@cython.final
cdef class _CellRows:
    """A validated view of `cells`, as `row_count` rows of equal length."""

    cdef Py_buffer view
    cdef Py_ssize_t row_length

    def __cinit__(self, cells, Py_ssize_t row_count):
        PyObject_GetBuffer(cells, &self.view, PyBUF_ND)
        if self.view.itemsize not in (2, 4):
            raise ValueError(f"cells must have an itemsize of 2 or 4, not {self.view.itemsize}")
        cdef Py_ssize_t cell_count = self.view.len // self.view.itemsize
        if row_count < 1 or cell_count % row_count:
            raise ValueError(f"row_count must be a divisor of {cell_count}, not {row_count}")
        self.row_length = cell_count // row_count

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef inline uint64_t get_cell(self, Py_ssize_t row, Py_ssize_t index) noexcept nogil:
        if self.view.itemsize == 2:
            return (<const uint16_t*>self.view.buf)[row * self.row_length + index]
        return (<const uint32_t*>self.view.buf)[row * self.row_length + index]


def format_rows(cells, Py_ssize_t row_count):
    cdef _CellRows rows = _CellRows(cells, row_count)
    if not rows.row_length:
        raise ValueError("cells must not be empty")
    cdef Py_ssize_t capacity = row_count * rows.row_length * MAX_FIELD_BYTES + VECTOR_BYTES
    cdef bytes buffer = PyBytes_FromStringAndSize(NULL, capacity)
    cdef char* start = buffer
    cdef char* output = start
    cdef Py_ssize_t row, index
    with nogil:
        for row in range(row_count):
            for index in range(rows.row_length):
                output = write_uint64(output, rows.get_cell(row, index), c" ")
            (output - 1)[0] = c"\n"
    return start[:output - start]


def draw_boards(cells, Py_ssize_t row_count, bytes template not None):
    cdef _CellRows rows = _CellRows(cells, row_count)
    cdef const char* template_text = template
    cdef uint64_t board_bytes = len(template)
    cdef bytes text = PyBytes_FromStringAndSize(NULL, <object>row_count * board_bytes)
    cdef char* output = text
    cdef Py_ssize_t row, index
    cdef uint64_t cell
    with nogil:
        for row in range(row_count):
            memcpy(output, template_text, board_bytes)
            for index in range(rows.row_length):
                cell = rows.get_cell(row, index)
                if not 0 < 2 * cell <= board_bytes:
                    with gil:
                        raise ValueError(f"cell must be 1 to {board_bytes // 2}, not {cell}")
                output[2 * cell - 1] = c"B"
            output += board_bytes
    return text
