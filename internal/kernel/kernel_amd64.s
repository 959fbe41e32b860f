//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A register holds one row of a matrix. There is no fused multiply-add, and
// every sum is in the order that geom uses, so the bits are the same.

DATA one<>+0(SB)/8, $0x3ff0000000000000
GLOBL one<>(SB), RODATA|NOPTR, $8
DATA minusZero<>+0(SB)/8, $0x8000000000000000
GLOBL minusZero<>(SB), RODATA|NOPTR, $8

// LANES is the VPERMPD selector that puts source lanes a, b and c in lanes 0 to 2.
#define LANES(a, b, c) $(a | b<<2 | c<<4)

// ROW multiplies the parent's row at offset by the local rows Y0, Y1 and Y2. It
// adds the translation to lane 3, and to the others -0, which changes no value.
#define ROW(offset) \
	VBROADCASTSD (offset+0)(BX), Y3   \
	VBROADCASTSD (offset+8)(BX), Y4   \
	VBROADCASTSD (offset+16)(BX), Y5  \
	VBLENDPD     $8, offset(BX), Y14, Y6 \
	VMULPD       Y0, Y3, Y3           \
	VMULPD       Y1, Y4, Y4           \
	VMULPD       Y2, Y5, Y5           \
	VADDPD       Y4, Y3, Y3           \
	VADDPD       Y5, Y3, Y3           \
	VADDPD       Y6, Y3, Y3           \
	VMOVUPD      Y3, offset(DI)

// func runAVX2(jobs []Job)
TEXT ·runAVX2(SB), NOSPLIT, $0-24
	MOVQ         jobs_base+0(FP), SI
	MOVQ         jobs_len+8(FP), CX
	TESTQ        CX, CX
	JZ           done
	VBROADCASTSD one<>(SB), Y13
	VBROADCASTSD minusZero<>(SB), Y14

next:
	MOVQ Job_Local(SI), AX
	MOVQ Job_Parent(SI), BX
	MOVQ Job_Out(SI), DI

	VMOVUPD Pose_Rotation(AX), Y0 // x y z w
	VADDPD  Y0, Y0, Y1            // the same, doubled

	// Y7 is the diagonal: m00 m11 m22.
	VMULPD  Y1, Y0, Y2             // xx yy zz
	VPERMPD LANES(1, 0, 0), Y2, Y3
	VPERMPD LANES(2, 2, 1), Y2, Y2
	VADDPD  Y2, Y3, Y3
	VSUBPD  Y3, Y13, Y7

	// Y8 is m10 m21 m02 and Y9 is m20 m01 m12, so each is in its column's lane.
	VPERMPD      LANES(0, 1, 0), Y0, Y2
	VPERMPD      LANES(1, 2, 2), Y1, Y3
	VMULPD       Y3, Y2, Y2                // xy yz xz
	VBROADCASTSD (Pose_Rotation+24)(AX), Y4
	VPERMPD      LANES(2, 0, 1), Y1, Y3
	VMULPD       Y3, Y4, Y4                // wz wx wy
	VADDPD       Y4, Y2, Y8
	VSUBPD       Y4, Y2, Y9
	VPERMPD      LANES(2, 0, 1), Y9, Y9

	// The scale ends the pose, so load from one number before it.
	VPERMPD LANES(1, 2, 3), (Pose_Scale-8)(AX), Y2
	VMULPD  Y2, Y7, Y7
	VMULPD  Y2, Y8, Y8
	VMULPD  Y2, Y9, Y9

	// Deal those into rows, with the position in lane 3.
	VBROADCASTSD (Pose_Position+0)(AX), Y3
	VBROADCASTSD (Pose_Position+8)(AX), Y4
	VBROADCASTSD (Pose_Position+16)(AX), Y5
	VBLENDPD     $2, Y9, Y7, Y0
	VBLENDPD     $4, Y8, Y3, Y3
	VBLENDPD     $12, Y3, Y0, Y0
	VBLENDPD     $2, Y7, Y8, Y1
	VBLENDPD     $4, Y9, Y4, Y4
	VBLENDPD     $12, Y4, Y1, Y1
	VBLENDPD     $2, Y8, Y9, Y2
	VBLENDPD     $4, Y7, Y5, Y5
	VBLENDPD     $12, Y5, Y2, Y2

	ROW(0)
	ROW(32)
	ROW(64)

	ADDQ $Job__size, SI
	DECQ CX
	JNZ  next
	VZEROUPPER

done:
	RET
