//go:build !purego

#include "textflag.h"

// Every kernel has dst in DI, its number of bytes in CX, and the offset that it has reached in AX. A factor is in
// every lane of Y8. It takes wide steps while they fit and then single floats, so it touches nothing beyond its slices.
// The macros take the instructions for one width: packed ones end in P, and those for one float in S.

// FITS jumps to a label unless so many bytes of dst are left.
#define FITS(bytes, otherwise) \
	LEAQ bytes(AX), DX; \
	CMPQ DX, CX;        \
	JHI  otherwise

// STORE sets every bit of the lanes of r that are NaN, and writes r to dst. It overwrites t.
#define STORE(MOV, CMP, at, r, t) \
	CMP   $3, r, r, t; \
	VORPS t, r, r;     \
	MOV   r, at(DI)(AX*1)

#define ADD_SCALED_STEP(MOV, MUL, ADD, CMP, at, factor, r, t) \
	MUL at(SI)(AX*1), factor, r; \
	ADD at(DI)(AX*1), r, r;      \
	STORE(MOV, CMP, at, r, t)

// ADD_SCALED has src in SI.
#define ADD_SCALED(size, MULP, ADDP, CMPP, MOVS, MULS, ADDS, CMPS) \
	XORL AX, AX;                                                \
four:                                                           \
	FITS(128, one);                                             \
	ADD_SCALED_STEP(VMOVUPS, MULP, ADDP, CMPP, 0, Y8, Y0, Y1);  \
	ADD_SCALED_STEP(VMOVUPS, MULP, ADDP, CMPP, 32, Y8, Y2, Y3); \
	ADD_SCALED_STEP(VMOVUPS, MULP, ADDP, CMPP, 64, Y8, Y4, Y5); \
	ADD_SCALED_STEP(VMOVUPS, MULP, ADDP, CMPP, 96, Y8, Y6, Y7); \
	MOVQ DX, AX;                                                \
	JMP  four;                                                  \
one:                                                            \
	FITS(32, rest);                                             \
	ADD_SCALED_STEP(VMOVUPS, MULP, ADDP, CMPP, 0, Y8, Y0, Y1);  \
	MOVQ DX, AX;                                                \
	JMP  one;                                                   \
rest:                                                           \
	FITS(size, done);                                           \
	ADD_SCALED_STEP(MOVS, MULS, ADDS, CMPS, 0, X8, X0, X1);     \
	MOVQ DX, AX;                                                \
	JMP  rest;                                                  \
done:                                                           \
	VZEROUPPER

#define SCALE_STEP(MOV, MUL, CMP, at, factor, r, t) \
	MUL at(DI)(AX*1), factor, r; \
	STORE(MOV, CMP, at, r, t)

#define SCALE(size, MULP, CMPP, MOVS, MULS, CMPS) \
	XORL AX, AX;                                     \
four:                                                \
	FITS(128, one);                                  \
	SCALE_STEP(VMOVUPS, MULP, CMPP, 0, Y8, Y0, Y1);  \
	SCALE_STEP(VMOVUPS, MULP, CMPP, 32, Y8, Y2, Y3); \
	SCALE_STEP(VMOVUPS, MULP, CMPP, 64, Y8, Y4, Y5); \
	SCALE_STEP(VMOVUPS, MULP, CMPP, 96, Y8, Y6, Y7); \
	MOVQ DX, AX;                                     \
	JMP  four;                                       \
one:                                                 \
	FITS(32, rest);                                  \
	SCALE_STEP(VMOVUPS, MULP, CMPP, 0, Y8, Y0, Y1);  \
	MOVQ DX, AX;                                     \
	JMP  one;                                        \
rest:                                                \
	FITS(size, done);                                \
	SCALE_STEP(MOVS, MULS, CMPS, 0, X8, X0, X1);     \
	MOVQ DX, AX;                                     \
	JMP  rest;                                       \
done:                                                \
	VZEROUPPER

#define ADD_TILED_STEP(MOV, ADD, CMP, bytes, r, t) \
	MOV  (SI)(BX*1), r;       \
	ADD  (DI)(AX*1), r, r;    \
	STORE(MOV, CMP, 0, r, t); \
	ADDQ $bytes, BX;          \
	MOVQ DX, AX

// ADD_TILED has the tile in SI, its number of bytes in R8, and the offset within it in BX. The single floats at the
// end are less than a vector, so they never reach the end of the tile.
#define ADD_TILED(size, ADDP, CMPP, MOVS, ADDS, CMPS) \
	XORL AX, AX;                                     \
tile:                                                \
	XORL BX, BX;                                     \
one:                                                 \
	FITS(32, rest);                                  \
	ADD_TILED_STEP(VMOVUPS, ADDP, CMPP, 32, Y0, Y1); \
	CMPQ BX, R8;                                     \
	JNE  one;                                        \
	JMP  tile;                                       \
rest:                                                \
	FITS(size, done);                                \
	ADD_TILED_STEP(MOVS, ADDS, CMPS, size, X0, X1);  \
	JMP  rest;                                       \
done:                                                \
	VZEROUPPER

// func addScaled32AVX2(dst, src []float32, scale float32)
TEXT ·addScaled32AVX2(SB), NOSPLIT, $0-52
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	SHLQ         $2, CX
	MOVQ         src_base+24(FP), SI
	VBROADCASTSS scale+48(FP), Y8
	ADD_SCALED(4, VMULPS, VADDPS, VCMPPS, VMOVSS, VMULSS, VADDSS, VCMPSS)
	RET

// func addScaled64AVX2(dst, src []float64, scale float64)
TEXT ·addScaled64AVX2(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	SHLQ         $3, CX
	MOVQ         src_base+24(FP), SI
	VBROADCASTSD scale+48(FP), Y8
	ADD_SCALED(8, VMULPD, VADDPD, VCMPPD, VMOVSD, VMULSD, VADDSD, VCMPSD)
	RET

// func scale32AVX2(dst []float32, factor float32)
TEXT ·scale32AVX2(SB), NOSPLIT, $0-28
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	SHLQ         $2, CX
	VBROADCASTSS factor+24(FP), Y8
	SCALE(4, VMULPS, VCMPPS, VMOVSS, VMULSS, VCMPSS)
	RET

// func scale64AVX2(dst []float64, factor float64)
TEXT ·scale64AVX2(SB), NOSPLIT, $0-32
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	SHLQ         $3, CX
	VBROADCASTSD factor+24(FP), Y8
	SCALE(8, VMULPD, VCMPPD, VMOVSD, VMULSD, VCMPSD)
	RET

// func addTiled32AVX2(dst, tile []float32)
TEXT ·addTiled32AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	SHLQ $2, CX
	MOVQ tile_base+24(FP), SI
	MOVQ tile_len+32(FP), R8
	SHLQ $2, R8
	ADD_TILED(4, VADDPS, VCMPPS, VMOVSS, VADDSS, VCMPSS)
	RET

// func addTiled64AVX2(dst, tile []float64)
TEXT ·addTiled64AVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	SHLQ $3, CX
	MOVQ tile_base+24(FP), SI
	MOVQ tile_len+32(FP), R8
	SHLQ $3, R8
	ADD_TILED(8, VADDPD, VCMPPD, VMOVSD, VADDSD, VCMPSD)
	RET
