//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// lanes has, for each mask of four bits, a byte with the position of each bit that is set.
DATA lanes<>+0(SB)/4, $0x00000000
DATA lanes<>+4(SB)/4, $0x00000000
DATA lanes<>+8(SB)/4, $0x00000001
DATA lanes<>+12(SB)/4, $0x00000100
DATA lanes<>+16(SB)/4, $0x00000002
DATA lanes<>+20(SB)/4, $0x00000200
DATA lanes<>+24(SB)/4, $0x00000201
DATA lanes<>+28(SB)/4, $0x00020100
DATA lanes<>+32(SB)/4, $0x00000003
DATA lanes<>+36(SB)/4, $0x00000300
DATA lanes<>+40(SB)/4, $0x00000301
DATA lanes<>+44(SB)/4, $0x00030100
DATA lanes<>+48(SB)/4, $0x00000302
DATA lanes<>+52(SB)/4, $0x00030200
DATA lanes<>+56(SB)/4, $0x00030201
DATA lanes<>+60(SB)/4, $0x03020100
GLOBL lanes<>(SB), RODATA|NOPTR, $64

// func keepAVX2(s *Sieve, points []Point, first int)
TEXT ·keepAVX2(SB), NOSPLIT, $0-40
	MOVQ s+0(FP), DI
	MOVQ points_base+8(FP), SI
	MOVQ points_len+16(FP), CX
	MOVQ first+32(FP), AX
	SUBQ AX, CX               // how many are left
	VMOVQ AX, X12
	VPBROADCASTD X12, X12     // the position of the next
	SHLQ $5, AX
	ADDQ AX, SI
	MOVQ $4, R10
	VMOVQ R10, X13
	VPBROADCASTD X13, X13
	LEAQ lanes<>(SB), R8
	MOVQ (Sieve_Kept+Kept_Len)(DI), DX
	VBROADCASTSD Sieve_Center(DI), Y8
	VBROADCASTSD (Sieve_Center+8)(DI), Y9
	VBROADCASTSD (Sieve_Center+16)(DI), Y10
	VBROADCASTSD Sieve_Square(DI), Y11

next:
	// Four points become a vector for each axis.
	VMOVUPD     (SI), X0
	VMOVUPD     32(SI), X1
	VMOVUPD     16(SI), X2
	VMOVUPD     48(SI), X3
	VINSERTF128 $1, 64(SI), Y0, Y0
	VINSERTF128 $1, 96(SI), Y1, Y1
	VINSERTF128 $1, 80(SI), Y2, Y2
	VINSERTF128 $1, 112(SI), Y3, Y3
	VUNPCKLPD   Y1, Y0, Y4
	VUNPCKHPD   Y1, Y0, Y5
	VUNPCKLPD   Y3, Y2, Y6

	VSUBPD    Y8, Y4, Y4
	VSUBPD    Y9, Y5, Y5
	VSUBPD    Y10, Y6, Y6
	VMULPD    Y4, Y4, Y4
	VMULPD    Y5, Y5, Y5
	VMULPD    Y6, Y6, Y6
	VADDPD    Y5, Y4, Y4
	VADDPD    Y6, Y4, Y4
	VCMPPD    $0x12, Y11, Y4, Y4 // at most, and false for a NaN
	VMOVMSKPD Y4, AX

	// The bits of points past the end are cleared.
	MOVQ    R10, BX
	CMPQ    CX, R10
	CMOVQLT CX, BX
	XORL    R9, R9
	BTSL    BX, R9
	DECL    R9
	ANDL    R9, AX

	VPMOVZXBD (R8)(AX*4), X0
	VPADDD    X12, X0, X0
	VMOVDQU   X0, (Sieve_Kept+Kept_Positions)(DI)(DX*4)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	VPADDD    X13, X12, X12
	ADDQ      $128, SI
	SUBQ      R10, CX
	JGT       next

	MOVQ DX, (Sieve_Kept+Kept_Len)(DI)
	VZEROUPPER
	RET
