#include "textflag.h"

// func scanPair(first, second *byte, n int, mask, value *[2]byte) int
TEXT ·scanPair(SB), NOSPLIT, $0-48
	MOVQ         first+0(FP), SI
	MOVQ         second+8(FP), DI
	MOVQ         n+16(FP), CX
	MOVQ         mask+24(FP), R8
	MOVQ         value+32(FP), R9
	VPBROADCASTB (R8), Y0
	VPBROADCASTB 1(R8), Y1
	VPBROADCASTB (R9), Y2
	VPBROADCASTB 1(R9), Y3
	XORQ         AX, AX
	PCALIGN      $64

loop:
	VPOR      (SI)(AX*1), Y0, Y4
	VPOR      (DI)(AX*1), Y1, Y5
	VPCMPEQB  Y4, Y2, Y4
	VPCMPEQB  Y5, Y3, Y5
	VPAND     Y4, Y5, Y4
	VPMOVMSKB Y4, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JB        loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET

// BUCKETS leaves in out the buckets that accept each of 32 bytes. Y6 holds 0x0F in every byte.
#define BUCKETS(base, low, high, out) \
	VMOVDQU (base)(AX*1), out \
	VPSRLW  $4, out, Y8       \
	VPAND   Y6, out, out      \
	VPAND   Y6, Y8, Y8        \
	VPSHUFB out, low, out     \
	VPSHUFB Y8, high, Y8      \
	VPAND   Y8, out, out

// func scanNibbles(first, second, third *byte, n int, nibbles *[3][2][16]uint8) int
TEXT ·scanNibbles(SB), NOSPLIT, $0-48
	MOVQ           first+0(FP), SI
	MOVQ           second+8(FP), DI
	MOVQ           third+16(FP), BX
	MOVQ           n+24(FP), CX
	MOVQ           nibbles+32(FP), R8
	VBROADCASTI128 (R8), Y0
	VBROADCASTI128 16(R8), Y1
	VBROADCASTI128 32(R8), Y2
	VBROADCASTI128 48(R8), Y3
	VBROADCASTI128 64(R8), Y4
	VBROADCASTI128 80(R8), Y5
	MOVL           $0x0F, DX
	VMOVD          DX, X6
	VPBROADCASTB   X6, Y6
	VPXOR          Y7, Y7, Y7
	XORQ           AX, AX
	PCALIGN        $64

loop:
	BUCKETS(SI, Y0, Y1, Y9)
	BUCKETS(DI, Y2, Y3, Y10)
	BUCKETS(BX, Y4, Y5, Y11)
	VPAND     Y10, Y9, Y9
	VPAND     Y11, Y9, Y9
	VPCMPEQB  Y7, Y9, Y9
	VPMOVMSKB Y9, DX
	XORL      $-1, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JB        loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET

// STEP moves one lane on. Its state before the step is kept in memory, for the round that fails.
#define STEP(text, state, slot)  \
	MOVBLZX (text)(CX*1), AX \
	MOVBLZX (DI)(AX*1), AX   \
	MOVL    state, slot(DX)  \
	ADDL    AX, state        \
	MOVL    (SI)(state*4), state

// func runLanes(table []state, columns *[256]uint8, buf []byte, starts *[4]int, states *[4]state, limit int) int
TEXT ·runLanes(SB), NOSPLIT, $0-88
	MOVQ table_base+0(FP), SI
	MOVQ columns+24(FP), DI
	MOVQ starts+56(FP), AX
	MOVQ limit+72(FP), CX

	// Each text pointer lies at its lane's limit, and CX counts up to 0.
	MOVQ    buf_base+32(FP), R8
	ADDQ    CX, R8
	MOVQ    R8, R9
	MOVQ    R8, R10
	MOVQ    R8, R11
	ADDQ    (AX), R8
	ADDQ    8(AX), R9
	ADDQ    16(AX), R10
	ADDQ    24(AX), R11
	NEGQ    CX
	MOVQ    states+64(FP), DX
	MOVL    (DX), R12
	MOVL    4(DX), R13
	MOVL    8(DX), R14
	MOVL    12(DX), BX
	PCALIGN $64

loop:
	STEP(R8, R12, 0)
	STEP(R9, R13, 4)
	STEP(R10, R14, 8)
	STEP(R11, BX, 12)
	MOVL R12, AX
	ORL  R13, AX
	ORL  R14, AX
	ORL  BX, AX
	JS   done
	INCQ CX
	JNZ  loop
	MOVL R12, (DX)
	MOVL R13, 4(DX)
	MOVL R14, 8(DX)
	MOVL BX, 12(DX)

done:
	ADDQ limit+72(FP), CX
	MOVQ CX, ret+80(FP)
	RET
