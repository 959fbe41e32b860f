//go:build !purego

#include "textflag.h"

// A CRC is a remainder, so 16 bytes may be replaced by anything that leaves the same one. FOLD
// multiplies each 16 bytes of a register forward by a block, and adds the bytes that lie there.
#define FOLD(offset, Z) \
	VPCLMULQDQ $0x00, Z4, Z, Z5 \
	VPCLMULQDQ $0x11, Z4, Z, Z  \
	VPTERNLOGQ $0x96, offset(SI), Z5, Z

// The powers 2048+32 and 2048-32 of x, modulo Castagnoli's polynomial, each reflected in 33 bits.
DATA forward<>+0(SB)/8, $0xdcb17aa4
DATA forward<>+8(SB)/8, $0xb9e02b86
GLOBL forward<>(SB), RODATA|NOPTR, $16

// func foldAVX512(state uint32, data *byte, blocks int) uint32
// There are at least two blocks.
TEXT ·foldAVX512(SB), NOSPLIT, $256-28
	MOVL            state+0(FP), AX
	MOVQ            data+8(FP), SI
	MOVQ            blocks+16(FP), CX
	VBROADCASTI32X4 forward<>(SB), Z4
	VMOVD           AX, X0
	VPXORQ          (SI), Z0, Z0
	VMOVDQU64       64(SI), Z1
	VMOVDQU64       128(SI), Z2
	VMOVDQU64       192(SI), Z3
	DECQ            CX

fold:
	ADDQ $256, SI
	FOLD(0, Z0)
	FOLD(64, Z1)
	FOLD(128, Z2)
	FOLD(192, Z3)
	DECQ CX
	JNZ  fold

	// One block is left, which has the CRC of them all.
	VMOVDQU64 Z0, (SP)
	VMOVDQU64 Z1, 64(SP)
	VMOVDQU64 Z2, 128(SP)
	VMOVDQU64 Z3, 192(SP)
	VZEROUPPER
	XORL      AX, AX

sum:
	CRC32Q (SP)(CX*8), AX
	INCQ   CX
	CMPQ   CX, $32
	JLT    sum
	MOVL   AX, ret+24(FP)
	RET
