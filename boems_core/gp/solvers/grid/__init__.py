"""The solver for a series on an even grid of times, where K is a Toeplitz matrix plus a few columns.

Here many vectors are the rows of one array (m, length), so that each lies together for an FFT.
"""
