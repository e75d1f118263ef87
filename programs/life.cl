// One generation of Conway's Game of Life, on a board whose edges wrap round.
//
// A cell's neighbours belong to other workgroups, which may run before or after its own. So a launch
// reads one board and writes another, and the next launch swaps them.
kernel void life(global const uchar *board, global uchar *next) {
    uint x = get_global_id(0), width = get_global_size(0);
    uint y = get_global_id(1), height = get_global_size(1);

    uint around = 0; // The live cells of the 3 x 3 square, this one included.
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            around += board[(y + height + dy) % height * width + (x + width + dx) % width];
    next[y * width + x] = around == 3 || (around == 4 && board[y * width + x]);
}
