#include "textflag.h"

// Both loops leave 0xFF in V16 and V17 for each of 32 positions that fires. R4 counts the positions
// passed, and R3 is n.

// ANY leaves R5 zero if none fires.
#define ANY \
	VORR  V16.B16, V17.B16, V18.B16 \
	VADDP V18.B16, V18.B16, V18.B16 \
	VMOV  V18.D[0], R5

// FIRST adds the first position that fires to R4. Each position keeps a bit of its own, and three
// pairwise sums gather the 32 bits in one word.
#define FIRST \
	MOVD  $0x8040201008040201, R5   \
	VDUP  R5, V18.D2                \
	VAND  V18.B16, V16.B16, V16.B16 \
	VAND  V18.B16, V17.B16, V17.B16 \
	VADDP V17.B16, V16.B16, V16.B16 \
	VADDP V16.B16, V16.B16, V16.B16 \
	VADDP V16.B16, V16.B16, V16.B16 \
	VMOV  V16.S[0], R5              \
	RBITW R5, R5                    \
	CLZW  R5, R5                    \
	ADD   R5, R4

// func scanPair(first, second *byte, n int, mask, value *[2]byte) int
TEXT ·scanPair(SB), NOSPLIT, $0-48
	MOVD  first+0(FP), R0
	MOVD  second+8(FP), R1
	MOVD  n+16(FP), R3
	MOVD  mask+24(FP), R6
	MOVD  value+32(FP), R7
	VLD2R (R6), [V0.B16, V1.B16]
	VLD2R (R7), [V2.B16, V3.B16]
	MOVD  ZR, R4

loop:
	VLD1.P 32(R0), [V16.B16, V17.B16]
	VLD1.P 32(R1), [V18.B16, V19.B16]
	VORR   V0.B16, V16.B16, V16.B16
	VORR   V0.B16, V17.B16, V17.B16
	VORR   V1.B16, V18.B16, V18.B16
	VORR   V1.B16, V19.B16, V19.B16
	VCMEQ  V2.B16, V16.B16, V16.B16
	VCMEQ  V2.B16, V17.B16, V17.B16
	VCMEQ  V3.B16, V18.B16, V18.B16
	VCMEQ  V3.B16, V19.B16, V19.B16
	VAND   V18.B16, V16.B16, V16.B16
	VAND   V19.B16, V17.B16, V17.B16
	ANY
	CBNZ   R5, found
	ADD    $32, R4
	CMP    R3, R4
	BLO    loop
	B      done

found:
	FIRST

done:
	MOVD R4, ret+40(FP)
	RET

// BUCKETS turns each of 16 bytes into the buckets that accept it. V6 holds 0x0F in every byte.
#define BUCKETS(bytes, low, high) \
	VUSHR $4, bytes.B16, V7.B16           \
	VAND  V6.B16, bytes.B16, bytes.B16    \
	VTBL  bytes.B16, [low.B16], bytes.B16 \
	VTBL  V7.B16, [high.B16], V7.B16      \
	VAND  V7.B16, bytes.B16, bytes.B16

// func scanNibbles(first, second, third *byte, n int, nibbles *[3][2][16]uint8) int
TEXT ·scanNibbles(SB), NOSPLIT, $0-48
	MOVD   first+0(FP), R0
	MOVD   second+8(FP), R1
	MOVD   third+16(FP), R2
	MOVD   n+24(FP), R3
	MOVD   nibbles+32(FP), R6
	VLD1.P 64(R6), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1   (R6), [V4.B16, V5.B16]
	VMOVI  $0x0F, V6.B16
	MOVD   ZR, R4

loop:
	VLD1.P 32(R0), [V16.B16, V17.B16]
	VLD1.P 32(R1), [V18.B16, V19.B16]
	VLD1.P 32(R2), [V20.B16, V21.B16]
	BUCKETS(V16, V0, V1)
	BUCKETS(V17, V0, V1)
	BUCKETS(V18, V2, V3)
	BUCKETS(V19, V2, V3)
	BUCKETS(V20, V4, V5)
	BUCKETS(V21, V4, V5)
	VAND   V18.B16, V16.B16, V16.B16
	VAND   V19.B16, V17.B16, V17.B16
	VCMTST V20.B16, V16.B16, V16.B16
	VCMTST V21.B16, V17.B16, V17.B16
	ANY
	CBNZ   R5, found
	ADD    $32, R4
	CMP    R3, R4
	BLO    loop
	B      done

found:
	FIRST

done:
	MOVD R4, ret+40(FP)
	RET
