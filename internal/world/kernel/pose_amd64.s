//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A register holds one row of a matrix. There is no fused multiply-add, and
// every sum is in the order that geom uses, so the bits are the same.

DATA one<>+0(SB)/8, $0x3ff0000000000000
GLOBL one<>(SB), RODATA|NOPTR, $8
DATA minusZero<>+0(SB)/8, $0x8000000000000000
GLOBL minusZero<>(SB), RODATA|NOPTR, $8

// ROW multiplies a row of the matrix at parent by the local rows Y10, Y11 and Y12, and stores it in that
// at out. It adds the translation to lane 3, and to the others -0, which changes no value.
#define ROW(offset, parent, out) \
	VBROADCASTSD (offset+0)(parent), Y3      \
	VBROADCASTSD (offset+8)(parent), Y4      \
	VBROADCASTSD (offset+16)(parent), Y5     \
	VBLENDPD     $8, offset(parent), Y14, Y6 \
	VMULPD       Y10, Y3, Y3                 \
	VMULPD       Y11, Y4, Y4                 \
	VMULPD       Y12, Y5, Y5                 \
	VADDPD       Y4, Y3, Y3                  \
	VADDPD       Y5, Y3, Y3                  \
	VADDPD       Y6, Y3, Y3                  \
	VMOVUPD      Y3, offset(out)

#define MULTIPLY(parent, out) \
	ROW(0, parent, out)  \
	ROW(32, parent, out) \
	ROW(64, parent, out)

// CONSTANTS loads what POSE needs.
#define CONSTANTS \
	VBROADCASTSD one<>(SB), Y13 \
	VBROADCASTSD minusZero<>(SB), Y14

// IF_FLAT jumps to a COMPLETE if the scale along X of the pose at AX may be zero.
// It tests the top half of that number, less the sign.
#define IF_FLAT(complete) \
	TESTL $0x7fffffff, (Pose_Scale+4)(AX) \
	JZ    complete

// COMPLETE is Pose.Complete for the pose at AX, and then jumps back. The rotation's
// W lies just before the scale, so one load or store reaches all four.
#define COMPLETE(back) \
	VMOVUPD Pose_Rotation(AX), Y0      \
	VORPD   (Pose_Scale-8)(AX), Y0, Y0 \
	VANDNPD Y0, Y14, Y0                \
	VPTEST  Y0, Y0                     \
	JNZ     back                       \
	VMOVUPD Y13, (Pose_Scale-8)(AX)    \
	JMP     back

// ROTATE starts on the matrix of the pose at AX. With the rotation's x y z in Y0, Y1 gets y z x and Y2
// gets z x y, and Y3 and Y4 get those doubled. From them come the diagonal m00 m11 m22 in Y7,
// m10 m21 m02 in Y8 and m20 m01 m12 in Y9, each in its column's lane. Lanes are moved by loading
// from one number before or after, which takes less time than a permutation.
#define ROTATE \
	VMOVUPD      Pose_Rotation(AX), Y0             \
	VBROADCASTSD (Pose_Rotation+0)(AX), Y1         \
	VBROADCASTSD (Pose_Rotation+16)(AX), Y2        \
	VBROADCASTSD (Pose_Rotation+24)(AX), Y5        \
	VBLENDPD     $3, (Pose_Rotation+8)(AX), Y1, Y1 \
	VBLENDPD     $6, (Pose_Rotation-8)(AX), Y2, Y2 \
	VADDPD       Y1, Y1, Y3                        \
	VADDPD       Y2, Y2, Y4                        \
	VMULPD       Y3, Y1, Y1                        \
	VMULPD       Y4, Y2, Y2                        \
	VMULPD       Y3, Y0, Y8                        \
	VMULPD       Y4, Y0, Y9                        \
	VMULPD       Y4, Y5, Y4                        \
	VMULPD       Y3, Y5, Y3                        \
	VADDPD       Y2, Y1, Y7                        \
	VADDPD       Y4, Y8, Y8                        \
	VSUBPD       Y3, Y9, Y9                        \
	VSUBPD       Y7, Y13, Y7

// SCALE follows ROTATE. It scales the three, and deals them into the rows Y10, Y11 and Y12 with the
// position in lane 3. The scale ends the pose, so it is loaded from one number before.
#define SCALE \
	VPERMPD      $0x39, (Pose_Scale-8)(AX), Y2 \
	VMULPD       Y2, Y7, Y7                    \
	VMULPD       Y2, Y8, Y8                    \
	VMULPD       Y2, Y9, Y9                    \
	VBROADCASTSD (Pose_Position+0)(AX), Y3     \
	VBROADCASTSD (Pose_Position+8)(AX), Y4     \
	VBLENDPD     $2, Y9, Y7, Y10               \
	VBLENDPD     $4, Y8, Y3, Y3                \
	VBLENDPD     $12, Y3, Y10, Y10             \
	VBLENDPD     $2, Y7, Y8, Y11               \
	VBLENDPD     $4, Y9, Y4, Y4                \
	VBLENDPD     $12, Y4, Y11, Y11             \
	VBROADCASTSD (Pose_Position+16)(AX), Y5    \
	VBLENDPD     $2, Y8, Y9, Y12               \
	VBLENDPD     $4, Y7, Y5, Y5                \
	VBLENDPD     $12, Y5, Y12, Y12

// POSE multiplies the matrix at BX by the pose at AX, and stores it at DI.
#define POSE \
	ROTATE \
	SCALE  \
	MULTIPLY(BX, DI)

// func runAVX2(jobs []Job)
TEXT ·runAVX2(SB), NOSPLIT, $0-24
	MOVQ jobs_base+0(FP), SI
	MOVQ jobs_len+8(FP), CX
	CONSTANTS
	JMP  test

next:
	MOVQ Job_Local(SI), AX
	MOVQ Job_Parent(SI), BX
	MOVQ Job_Out(SI), DI
	IF_FLAT(complete)

pose:
	POSE
	ADDQ $Job__size, SI

test:
	DECQ CX
	JGE  next
	VZEROUPPER
	RET

complete:
	COMPLETE(pose)

// LAYOUT loads the offset of the table of the place at the given offset from R9 into SI, and its row into row.
#define LAYOUT(place, row) \
	MOVL   (place+Place_Table)(R9), SI \
	MOVL   (place+Place_Row)(R9), row  \
	IMUL3Q $Layout__size, SI, SI

// UNLESS_AT jumps unless the row that LAYOUT has loaded holds the slot. An id's index starts at bit 21.
#define UNLESS_AT(slot, row, moved) \
	CMPQ row, (Layout_Entities+8)(R11)(SI*1) \
	JHS  moved                               \
	MOVQ Layout_Entities(R11)(SI*1), R14     \
	MOVQ (R14)(row*8), R14                   \
	SHRQ $21, R14                            \
	CMPL R14, slot                           \
	JNE  moved

// LOCATE corrects a place from its slot among those at slots, and then is LAYOUT.
// A slot is 16 bytes, with its table at 4 and its row at 8.
#define LOCATE(place, slots, row) \
	MOVL    (place+Place_Slot)(R9), R14 \
	SHLQ    $4, R14                     \
	ADDQ    slots, R14                  \
	MOVL    4(R14), SI                  \
	MOVL    8(R14), row                 \
	TESTL   SI, SI                      \
	CMOVLEQ SI, row                     \
	MOVL    SI, (place+Place_Table)(R9) \
	MOVL    row, (place+Place_Row)(R9)  \
	IMUL3Q  $Layout__size, SI, SI

// FETCH starts to load the entity and the world pose in the row BX of the table at SI.
#define FETCH \
	MOVQ       Layout_Entities(R11)(SI*1), R14 \
	PREFETCHT0 (R14)(BX*8)                     \
	MOVQ       Layout_Stride(R11)(SI*1), R14   \
	IMULQ      BX, R14                         \
	ADDQ       Layout_Poses(R11)(SI*1), R14    \
	PREFETCHT0 (R14)                           \
	PREFETCHT0 88(R14)

// prepareAMD64 is prepareGo. It first lists the distant steps in its frame, which has
// room for Window offsets, without a branch that could be mispredicted.
//
// func prepareAMD64(s *Sweep, steps []Step)
TEXT ·prepareAMD64(SB), 0, $512-32
	MOVQ   s+0(FP), R8
	MOVQ   steps_base+8(FP), R10
	MOVQ   steps_len+16(FP), CX
	MOVQ   Sweep_Tables(R8), R11
	MOVQ   Sweep_Slots(R8), R8
	IMUL3Q $Step__size, CX, CX
	XORL   DX, DX
	XORL   DI, DI // how many are listed
	TESTQ  CX, CX
	JZ     done

list:
	MOVL    DX, (SP)(DI*4)
	MOVBLZX Step_Distant(R10)(DX*1), AX
	ADDQ    AX, DI
	ADDQ    $Step__size, DX
	CMPQ    DX, CX
	JLO     list
	TESTQ   DI, DI
	JZ      done
	XORL    CX, CX

locate:
	MOVL (SP)(CX*4), R9
	ADDQ R10, R9
	LOCATE(Step_Self, R8, BX)
	LOCATE(Step_Parent, R8, BX)
	INCQ CX
	CMPQ CX, DI
	JLO  locate
	XORL CX, CX

fetch:
	MOVL       (SP)(CX*4), R9
	ADDQ       R10, R9
	LAYOUT(Step_Parent, BX)
	FETCH
	LAYOUT(Step_Self, BX)
	FETCH
	IMUL3Q     $Pose__size, BX, BX
	ADDQ       Layout_Locals(R11)(SI*1), BX
	PREFETCHT0 (BX)
	PREFETCHT0 (Pose__size-8)(BX)
	INCQ       CX
	CMPQ       CX, DI
	JLO        fetch

done:
	RET

// sweepAVX2 is sweepGo. One pose is a long chain of operations that wait for each other, so the
// multiplication of each step is put off until the middle of the next. R8 and R15 have its
// parent and its result. Before the first step they point at the identity and at the frame.
//
// func sweepAVX2(s *Sweep, steps []Step) (stop, done int)
TEXT ·sweepAVX2(SB), NOSPLIT, $96-48
	MOVQ s+0(FP), R8
	MOVQ steps_base+8(FP), R9
	MOVQ steps_len+16(FP), CX // how many are left
	MOVQ Sweep_Stale(R8), R10
	MOVQ Sweep_Tables(R8), R11
	XORL R13, R13
	CONSTANTS
	MOVQ Layout_Poses(R11), R8
	LEAQ (SP), R15
	VPXOR Y10, Y10, Y10
	VPXOR Y11, Y11, Y11
	VPXOR Y12, Y12, Y12
	TESTQ CX, CX
	JZ   stop

	PCALIGN $32

step:
	MOVL (Step_Self+Place_Slot)(R9), DX
	MOVL DX, R12
	SHRL $6, R12
	MOVQ (R10)(R12*8), AX
	BTQ  DX, AX
	JCC  clean
	LAYOUT(Step_Self, DI)
	UNLESS_AT(DX, DI, moved)
	MOVQ  Layout_Locals(R11)(SI*1), AX
	TESTQ AX, AX
	JZ    stop

compute:
	IMUL3Q $Pose__size, DI, BX
	ADDQ   BX, AX
	IMUL3Q $96, DI, DI
	ADDQ   Layout_Poses(R11)(SI*1), DI

	PREFETCHT0 (2*const_Window*Step__size)(R9) // for the next call of Prepare

	// Later rows are likely to be next, unless this one is distant.
	MOVBQZX    Step_Distant(R9), BX
	DECQ       BX
	ANDL       $2560, BX
	PREFETCHT0 (AX)(BX*1)
	PREFETCHT0 64(AX)(BX*1)
	PREFETCHT0 (DI)(BX*1)
	PREFETCHT0 64(DI)(BX*1)

	LAYOUT(Step_Parent, BX)
	UNLESS_AT((Step_Parent+Place_Slot)(R9), BX, parentMoved)

parentLocated:
	IMULQ Layout_Stride(R11)(SI*1), BX
	ADDQ  Layout_Poses(R11)(SI*1), BX
	IF_FLAT(complete)

pose:
	ROTATE
	MULTIPLY(R8, R15)
	SCALE
	MOVQ BX, R8
	MOVQ DI, R15
	INCQ R13

next:
	ADDQ $Step__size, R9
	DECQ CX
	JNZ  step

stop:
	MULTIPLY(R8, R15)
	VZEROUPPER
	MOVQ steps_len+16(FP), AX
	SUBQ CX, AX
	MOVQ AX, stop+32(FP)
	MOVQ R13, done+40(FP)
	RET

clean:
	MOVL (Step_Parent+Place_Slot)(R9), BX
	MOVL BX, SI
	SHRL $6, SI
	MOVQ (R10)(SI*8), SI
	BTQ  BX, SI
	JCC  next
	LAYOUT(Step_Self, DI)
	UNLESS_AT(DX, DI, moved)

mark:
	MOVQ  Layout_Locals(R11)(SI*1), AX
	TESTQ AX, AX
	JZ    stop
	MOVQ  (R10)(R12*8), BX
	BTSQ  DX, BX
	MOVQ  BX, (R10)(R12*8)
	JMP   compute

moved:
	MOVQ s+0(FP), AX
	LOCATE(Step_Self, Sweep_Slots(AX), DI)
	MOVB $1, Step_Distant(R9)
	INCQ Sweep_Moved(AX)
	JMP  mark

parentMoved:
	MOVQ s+0(FP), DX
	LOCATE(Step_Parent, Sweep_Slots(DX), BX)
	JMP parentLocated

complete:
	COMPLETE(pose)

// func Prefetch(jobs []Job)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ jobs_base+0(FP), SI
	MOVQ jobs_len+8(FP), CX
	JMP  test

next:
	MOVQ       Job_Local(SI), AX
	MOVQ       Job_Out(SI), DI
	PREFETCHT0 (AX)
	PREFETCHT0 (Pose__size-8)(AX)
	PREFETCHT0 (DI)
	PREFETCHT0 88(DI)
	ADDQ       $Job__size, SI

test:
	DECQ CX
	JGE  next
	RET

// func Fetch(p mem.Ptr, bytes uintptr)
TEXT ·Fetch(SB), NOSPLIT, $0-16
	MOVQ p_p+0(FP), AX
	MOVQ bytes+8(FP), CX
	ADDQ AX, CX
	ANDQ $-64, AX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, CX
	JLO        next
	RET

// func blockAVX2(b *Block)
TEXT ·blockAVX2(SB), NOSPLIT, $0-8
	MOVQ   b+0(FP), SI
	LEAQ   Block_Parents(SI), R9
	MOVQ   Block_Size(SI), CX
	MOVQ   Block_Locals(SI), AX
	MOVQ   Block_Above(SI), BX
	MOVQ   Block_Poses(SI), DI
	MOVQ   DI, R8
	CONSTANTS

next:
	IF_FLAT(complete)

pose:
	POSE
	DECQ   CX
	JZ     done
	ADDQ   $Pose__size, AX
	ADDQ   $96, DI
	INCQ   R9
	MOVBLZX (R9), BX
	IMUL3Q $96, BX, BX
	ADDQ   R8, BX
	JMP    next

done:
	VZEROUPPER
	RET

complete:
	COMPLETE(pose)
