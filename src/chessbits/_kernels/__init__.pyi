# The modules that are built from cython/. Each has the names and types of its fallback.
from chessbits._fallback import bishops_rows as bishops_rows
from chessbits._fallback import bishops_search as bishops_search
from chessbits._fallback import bishops_sweep as bishops_sweep
from chessbits._fallback import line_normalizer as line_normalizer
from chessbits._fallback import pawns_board as pawns_board
from chessbits._fallback import pawns_generator as pawns_generator
from chessbits._fallback import pawns_text as pawns_text
from chessbits._fallback import queens_automaton as queens_automaton
from chessbits._fallback import queens_formatter as queens_formatter
from chessbits._fallback import queens_greedy as queens_greedy
