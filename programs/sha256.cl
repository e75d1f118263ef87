// SHA-256 (FIPS 180-4), one work-item for each message.
//
// The rotations become v_alignbit_b32 and the choices v_bfi_b32. The round constants are the same
// for every lane, so they come through the scalar unit.

// The first 32 fraction bits of the square roots of 8 primes, and of the cube roots of 64.
constant uint INITIAL[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
constant uint ROUND[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define ROTR(x, bits) rotate(x, 32u - (bits))

// The message is followed by a one bit, zeros, and its length in bits as a big-endian ulong.
static uint padded_byte(global const uchar *message, uint length, uint padded_length, uint i) {
    uint from_end = padded_length - 1 - i;
    if (i < length)
        return message[i];
    if (i == length)
        return 0x80;
    return from_end < 8 ? (uchar)(length * 8ul >> 8 * from_end) : 0;
}

// Hashes the bytes of `text` from spans[i].x up to spans[i].y.
kernel void sha256(global const uchar *text, global const uint2 *spans, global uint8 *digests) {
    uint2 span = spans[get_global_id(0)];
    uint length = span.y - span.x, padded_length = (length + 9 + 63) / 64 * 64;

    uint8 hash = vload8(0, INITIAL);
    for (uint block = 0; block < padded_length; block += 64) {
        uint w[16]; // The last 16 words of the message schedule.
        for (uint i = 0; i < 16; i++) {
            w[i] = 0;
            for (uint j = 0; j < 4; j++)
                w[i] = w[i] << 8 | padded_byte(text + span.x, length, padded_length, block + 4 * i + j);
        }

        uint8 v = hash; // The standard's a to h.
        for (uint t = 0; t < 64; t++) {
            if (t >= 16) {
                uint p = w[(t - 15) % 16], q = w[(t - 2) % 16];
                w[t % 16] += (ROTR(p, 7) ^ ROTR(p, 18) ^ p >> 3) + w[(t - 7) % 16]
                           + (ROTR(q, 17) ^ ROTR(q, 19) ^ q >> 10);
            }
            uint a = v.s0, e = v.s4;
            uint choice = bitselect(v.s6, v.s5, e), majority = bitselect(a, v.s2, a ^ v.s1);
            uint t1 = v.s7 + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + choice + ROUND[t] + w[t % 16];
            uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + majority;
            v = (uint8)(t1 + t2, v.s012, v.s3 + t1, v.s456);
        }
        hash += v;
    }
    digests[get_global_id(0)] = hash;
}
