/**
 * The native half of the runtime, as LLVM IR: scratch memory and the thread pool.
 *
 * A leading thread offers one parallel loop at a time. Each seat starts on a contiguous share of the tasks, so that a
 * core meets the same rows in loop after loop, and then claims what is left of the other shares. The leader, in seat
 * 0, thus finishes the loop alone if nobody comes, and waits only for helpers that are inside it.
 */

import { SCRATCH_MARGIN_BYTES } from "../../base/native-abi.ts";

export const MAX_THREADS = 128;

/** A piece of scratch: the next piece, its memory, that memory's size, and the piece's place in its chain. */
const PIECE = { next: 0, memory: 8, bytes: 16, depth: 24 };
export const PIECE_BYTES = 32;

const BOARD = { taken: 0, open: 4, threads: 8, failed: 12, task: 16, closure: 24, inside: 128, seats: 256 };
const SEAT = { signals: 0, asleep: 4, pool: 8, number: 16, scratch: 32, next: 128, end: 136, mutex: 256, wakeUp: 384 };
const SEAT_BYTES = 512;
export const POOL_BYTES = BOARD.seats + MAX_THREADS * SEAT_BYTES;

/** Spinning this long bridges the serial steps between two loops, where sleeping and waking would take 25 µs or more. */
const SPIN_NANOSECONDS = 250_000;
const HUGE_PAGE_BYTES = 2 ** 21;
const [CLOCK_MONOTONIC, MADV_HUGEPAGE] = [1, 14];

/** Pieces start this much further into a page each, so that equal rows of two stages do not evict each other. */
const STAGGER_BYTES = 64 * 11;

/** Names the address of each field of a record. */
function fields(record: string, layout: Readonly<Record<string, number>>): string {
  return Object.entries(layout)
    .map(([name, offset]) => `%${record}.${name} = getelementptr i8, ptr %${record}, i64 ${offset}`)
    .join("\n  ");
}

const SCRATCH = `
define ptr @reserve(ptr %piece, double %size) nounwind {
  ${fields("piece", PIECE)}
  %depth = load i64, ptr %piece.depth
  %next = load ptr, ptr %piece.next
  %isLast = icmp eq ptr %next, null
  br i1 %isLast, label %extend, label %measure
extend:
  %new = call ptr @calloc(i64 1, i64 ${PIECE_BYTES})
  %isRefused = icmp eq ptr %new, null
  br i1 %isRefused, label %refuse, label %link
link:
  ${fields("new", PIECE)}
  %deeper = add i64 %depth, 1
  store i64 %deeper, ptr %new.depth
  store ptr %new, ptr %piece.next
  br label %measure
measure:
  %isPossible = fcmp olt double %size, ${2 ** 46}.0
  br i1 %isPossible, label %compare, label %refuse
compare:
  ; An empty region may have a negative size.
  %isEmpty = fcmp olt double %size, 0.0
  %positive = select i1 %isEmpty, double 0.0, double %size
  %exact = fptosi double %positive to i64
  %wanted = add i64 %exact, ${4096 + 2 * SCRATCH_MARGIN_BYTES}
  %had = load i64, ptr %piece.bytes
  %fits = icmp ule i64 %wanted, %had
  br i1 %fits, label %give, label %grow
grow:
  %old = load ptr, ptr %piece.memory
  call void @free(ptr %old)
  store ptr null, ptr %piece.memory
  store i64 0, ptr %piece.bytes
  %isHuge = icmp uge i64 %wanted, ${HUGE_PAGE_BYTES}
  %alignment = select i1 %isHuge, i64 ${HUGE_PAGE_BYTES}, i64 4096
  %error = call i32 @posix_memalign(ptr %piece.memory, i64 %alignment, i64 %wanted)
  %hasFailed = icmp ne i32 %error, 0
  br i1 %hasFailed, label %refuse, label %keep
keep:
  store i64 %wanted, ptr %piece.bytes
  %fresh = load ptr, ptr %piece.memory
  call void @prefer_huge_pages(ptr %fresh, i64 %wanted)
  br label %give
give:
  %memory = load ptr, ptr %piece.memory
  %shift = mul i64 %depth, ${STAGGER_BYTES}
  %inPage = and i64 %shift, 4095
  %skipped = add i64 %inPage, ${SCRATCH_MARGIN_BYTES}
  %start = getelementptr i8, ptr %memory, i64 %skipped
  ret ptr %start
refuse:
  ret ptr null
}

; Faulting in fresh memory page by page costs ten times a simple filter.
define void @prefer_huge_pages(ptr %memory, i64 %bytes) nounwind {
  %start = ptrtoint ptr %memory to i64
  %end = add i64 %start, %bytes
  %past = add i64 %start, ${HUGE_PAGE_BYTES - 1}
  %first = and i64 %past, ${-HUGE_PAGE_BYTES}
  %last = and i64 %end, ${-HUGE_PAGE_BYTES}
  %length = sub i64 %last, %first
  %holdsOne = icmp sgt i64 %length, 0
  br i1 %holdsOne, label %advise, label %done
advise:
  %page = inttoptr i64 %first to ptr
  call i32 @madvise(ptr %page, i64 %length, i32 ${MADV_HUGEPAGE})
  br label %done
done:
  ret void
}`;

const SIGNALS = `
define internal i64 @now() nounwind {
  %time = alloca [2 x i64]
  call i32 @clock_gettime(i32 ${CLOCK_MONOTONIC}, ptr %time)
  %both = load [2 x i64], ptr %time
  %seconds = extractvalue [2 x i64] %both, 0
  %part = extractvalue [2 x i64] %both, 1
  %whole = mul i64 %seconds, 1000000000
  %nanoseconds = add i64 %whole, %part
  ret i64 %nanoseconds
}

define internal ptr @seat(ptr %pool, i32 %number) nounwind {
  %seats = getelementptr i8, ptr %pool, i64 ${BOARD.seats}
  %seat = getelementptr [${SEAT_BYTES} x i8], ptr %seats, i32 %number
  ret ptr %seat
}

; This and @await write and read in opposite orders, so at least one of the two sees the other.
define internal void @signal_seat(ptr %seat) nounwind {
  ${fields("seat", SEAT)}
  atomicrmw add ptr %seat.signals, i32 1 seq_cst
  %asleep = load atomic i32, ptr %seat.asleep seq_cst, align 4
  %isAwake = icmp eq i32 %asleep, 0
  br i1 %isAwake, label %done, label %wake
wake:
  call i32 @pthread_mutex_lock(ptr %seat.mutex)
  call i32 @pthread_mutex_unlock(ptr %seat.mutex)
  call i32 @pthread_cond_signal(ptr %seat.wakeUp)
  br label %done
done:
  ret void
}

; Returns once the seat's count of signals is no longer the one seen.
; A helper yields as it spins. The leader does not, since a busy machine would keep it waiting for a whole time slice.
define internal void @await(ptr %seat, i32 %seen) nounwind {
  ${fields("seat", SEAT)}
  %number = load i32, ptr %seat.number
  %isLeader = icmp eq i32 %number, 0
  %start = call i64 @now()
  br label %spin
spin:
  %count = load atomic i32, ptr %seat.signals seq_cst, align 4
  %isQuiet = icmp eq i32 %count, %seen
  br i1 %isQuiet, label %idle, label %done
idle:
  br i1 %isLeader, label %look, label %yield
yield:
  call i32 @sched_yield()
  br label %look
look:
  %time = call i64 @now()
  %waited = sub i64 %time, %start
  %isEarly = icmp ult i64 %waited, ${SPIN_NANOSECONDS}
  br i1 %isEarly, label %spin, label %lie_down
lie_down:
  call i32 @pthread_mutex_lock(ptr %seat.mutex)
  store atomic i32 1, ptr %seat.asleep seq_cst, align 4
  br label %check
check:
  %latest = load atomic i32, ptr %seat.signals seq_cst, align 4
  %isStillQuiet = icmp eq i32 %latest, %seen
  br i1 %isStillQuiet, label %sleep, label %rise
sleep:
  call i32 @pthread_cond_wait(ptr %seat.wakeUp, ptr %seat.mutex)
  br label %check
rise:
  store atomic i32 0, ptr %seat.asleep seq_cst, align 4
  call i32 @pthread_mutex_unlock(ptr %seat.mutex)
  br label %done
done:
  ret void
}`;

const HELPERS = `
; Claims tasks and runs them, until none is left or one has failed.
define internal void @drain(ptr %pool, i32 %own, ptr %scratch) nounwind {
entry:
  ${fields("pool", BOARD)}
  %threads = load i32, ptr %pool.threads
  %task = load ptr, ptr %pool.task
  %closure = load ptr, ptr %pool.closure
  br label %share
share:
  %turn = phi i32 [0, %entry], [%nextTurn, %spent]
  %place = add i32 %own, %turn
  %number = urem i32 %place, %threads
  %seat = call ptr @seat(ptr %pool, i32 %number)
  ${fields("seat", SEAT)}
  %end = load i64, ptr %seat.end
  br label %claim
claim:
  %index = atomicrmw add ptr %seat.next, i64 1 monotonic
  %isLeft = icmp slt i64 %index, %end
  br i1 %isLeft, label %run, label %spent
run:
  %status = call i32 %task(ptr %closure, i64 %index, ptr %scratch)
  %isFine = icmp eq i32 %status, 0
  br i1 %isFine, label %claim, label %fail
fail:
  store atomic i32 1, ptr %pool.failed seq_cst, align 4
  ret void
spent:
  %nextTurn = add i32 %turn, 1
  %goesOn = icmp ult i32 %nextTurn, %threads
  br i1 %goesOn, label %share, label %done
done:
  ret void
}

define internal ptr @help(ptr %seat) nounwind {
  ${fields("seat", SEAT)}
  %pool = load ptr, ptr %seat.pool
  %number = load i32, ptr %seat.number
  ${fields("pool", BOARD)}
  br label %visit
visit:
  %seen = load atomic i32, ptr %seat.signals seq_cst, align 4
  ; The leader closes the loop and then counts who is inside, so at least one of the two sees the other.
  atomicrmw add ptr %pool.inside, i32 1 seq_cst
  %open = load atomic i32, ptr %pool.open seq_cst, align 4
  %hasShare = icmp ult i32 %number, %open
  br i1 %hasShare, label %work, label %leave
work:
  call void @drain(ptr %pool, i32 %number, ptr %seat.scratch)
  br label %leave
leave:
  atomicrmw sub ptr %pool.inside, i32 1 seq_cst
  call void @signal_seat(ptr %pool.seats)
  call void @await(ptr %seat, i32 %seen)
  br label %visit
}

; Readies a seat, in order from 0. If its thread cannot start, the others do its share.
define void @add_seat(ptr %pool, i32 %number) nounwind {
  %thread = alloca i64
  %seat = call ptr @seat(ptr %pool, i32 %number)
  ${fields("seat", SEAT)}
  store ptr %pool, ptr %seat.pool
  store i32 %number, ptr %seat.number
  call i32 @pthread_mutex_init(ptr %seat.mutex, ptr null)
  call i32 @pthread_cond_init(ptr %seat.wakeUp, ptr null)
  %isLeader = icmp eq i32 %number, 0
  br i1 %isLeader, label %done, label %start
start:
  call i32 @pthread_create(ptr %thread, ptr null, ptr @help, ptr %seat)
  br label %done
done:
  ret void
}`;

const LEADER = `
; While another leader has the board, this one works through its tasks alone.
define i32 @parallel(ptr %pool, i32 %limit, ptr %task, ptr %closure, i64 %count, ptr %scratch) nounwind {
entry:
  ${fields("pool", BOARD)}
  %most = zext i32 %limit to i64
  br label %next
next:
  %first = phi i64 [0, %entry], [%following, %alone]
  %left = sub i64 %count, %first
  %shares = call i64 @llvm.umin.i64(i64 %left, i64 %most)
  switch i64 %shares, label %ask [i64 0, label %finished i64 1, label %alone]
ask:
  %wasTaken = atomicrmw xchg ptr %pool.taken, i32 1 seq_cst
  %isFree = icmp eq i32 %wasTaken, 0
  br i1 %isFree, label %offer, label %alone
alone:
  %status = call i32 %task(ptr %closure, i64 %first, ptr %scratch)
  %following = add i64 %first, 1
  %isFine = icmp eq i32 %status, 0
  br i1 %isFine, label %next, label %failed
offer:
  %threads = trunc i64 %shares to i32
  store ptr %task, ptr %pool.task
  store ptr %closure, ptr %pool.closure
  store i32 %threads, ptr %pool.threads
  store i32 0, ptr %pool.failed
  br label %deal
deal:
  %number = phi i32 [0, %offer], [%dealt, %deal]
  %from = phi i64 [%first, %offer], [%to, %deal]
  %dealt = add i32 %number, 1
  %wide = zext i32 %dealt to i64
  %scaled = mul i64 %left, %wide
  %part = udiv i64 %scaled, %shares
  %to = add i64 %first, %part
  %seat = call ptr @seat(ptr %pool, i32 %number)
  ${fields("seat", SEAT)}
  store i64 %from, ptr %seat.next
  store i64 %to, ptr %seat.end
  %dealsOn = icmp ult i32 %dealt, %threads
  br i1 %dealsOn, label %deal, label %open
open:
  store atomic i32 %threads, ptr %pool.open seq_cst, align 4
  br label %call
call:
  %helper = phi i32 [1, %open], [%called, %call]
  %helperSeat = call ptr @seat(ptr %pool, i32 %helper)
  call void @signal_seat(ptr %helperSeat)
  %called = add i32 %helper, 1
  %callsOn = icmp ult i32 %called, %threads
  br i1 %callsOn, label %call, label %work
work:
  call void @drain(ptr %pool, i32 0, ptr %scratch)
  store atomic i32 0, ptr %pool.open seq_cst, align 4
  br label %close
close:
  %seen = load atomic i32, ptr %pool.seats seq_cst, align 4
  %inside = load atomic i32, ptr %pool.inside seq_cst, align 4
  %isEmpty = icmp eq i32 %inside, 0
  br i1 %isEmpty, label %closed, label %wait
wait:
  call void @await(ptr %pool.seats, i32 %seen)
  br label %close
closed:
  %outcome = load atomic i32, ptr %pool.failed seq_cst, align 4
  store atomic i32 0, ptr %pool.taken seq_cst, align 4
  ret i32 %outcome
finished:
  ret i32 0
failed:
  ret i32 1
}

; Gives the nanoseconds that the call took, or -1 if memory ran out.
define double @lead(ptr %main, ptr %block, ptr %scratch, ptr %pool, i32 %threads) nounwind {
  %start = call i64 @now()
  %status = call i32 %main(ptr %block, ptr %scratch, ptr %pool, i32 %threads)
  %end = call i64 @now()
  %elapsed = sub i64 %end, %start
  %real = sitofp i64 %elapsed to double
  %isFine = icmp eq i32 %status, 0
  %result = select i1 %isFine, double %real, double -1.0
  ret double %result
}

define i32 @measure_with(ptr %measure, ptr %block) nounwind {
  %status = call i32 %measure(ptr %block)
  ret i32 %status
}

define ptr @zeroed(i64 %bytes) nounwind {
  %memory = call ptr @aligned_alloc(i64 128, i64 %bytes)
  call ptr @memset(ptr %memory, i32 0, i64 %bytes)
  ret ptr %memory
}`;

const LIBRARY = [
  "ptr @calloc(i64, i64)",
  "ptr @aligned_alloc(i64, i64)",
  "ptr @memset(ptr, i32, i64)",
  "void @free(ptr)",
  "i32 @posix_memalign(ptr, i64, i64)",
  "i32 @madvise(ptr, i64, i32)",
  "i32 @clock_gettime(i32, ptr)",
  "i32 @sched_yield()",
  "i32 @pthread_create(ptr, ptr, ptr, ptr)",
  "i32 @pthread_mutex_init(ptr, ptr)",
  "i32 @pthread_mutex_lock(ptr)",
  "i32 @pthread_mutex_unlock(ptr)",
  "i32 @pthread_cond_init(ptr, ptr)",
  "i32 @pthread_cond_wait(ptr, ptr)",
  "i32 @pthread_cond_signal(ptr)",
  "i64 @llvm.umin.i64(i64, i64)",
];

export const POOL_IR: string = [...LIBRARY.map((each) => `declare ${each}`), SCRATCH, SIGNALS, HELPERS, LEADER].join(
  "\n",
);
