//! `make bench-ntt`: the best time of many short turns, taken alternately by the two libraries.

use std::hint::black_box;
use std::time::Instant;

const Q: u32 = 16_760_833;
const TURNS: usize = 500;
const TRANSFORMS: usize = 500;

#[link(name = "keysieve")]
extern "C" {
    fn ks_bench_ntt(n: usize, q: u32, inverse: i32, count: usize) -> i32;
}

/// On a cache line, as keysieve's is.
#[repr(align(64))]
struct Polynomial([u32; 2048]);

fn microseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e6 / TRANSFORMS as f64
}

fn main() {
    println!("   n  direction  keysieve us  tfhe-ntt us");
    for n in [1024, 2048] {
        let plan = tfhe_ntt::prime32::Plan::try_new(n, Q).expect("q is 1 modulo 2n");
        let a = &mut Polynomial([1; 2048]).0[..n];
        for (direction, inverse) in [("forward", false), ("inverse", true)] {
            let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
            for _ in 0..TURNS {
                ours = ours.min(microseconds(|| {
                    assert_eq!(unsafe { ks_bench_ntt(n, Q, inverse.into(), TRANSFORMS) }, 0);
                }));
                theirs = theirs.min(microseconds(|| {
                    for _ in 0..TRANSFORMS {
                        match inverse {
                            false => plan.fwd(black_box(a)),
                            true => plan.inv(black_box(a)),
                        }
                    }
                }));
            }
            println!("{n:4}  {direction:9}  {ours:11.3}  {theirs:11.3}");
        }
    }
    println!("keysieve's inverse also divides by n; the crate's does not.");
}
