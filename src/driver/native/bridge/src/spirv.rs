//! Translates matrix kernels to SPIR-V, and adjusts naga's output.
//!
//! Cooperative matrices switch it to the Vulkan memory model, where a barrier orders only accesses
//! that are marked as shared. naga marks none, so this adds the marks for workgroup memory.
//!
//! naga gives a loaded fragment the scalar type of its pointer, whatever type the kernel names.
//! Kernels load f16 fragments from arrays of 32-bit `vec4`s, which alone are sure to be aligned to
//! 16 bytes and to be stored 16 at a time, so this gives those fragments their f16 type back.
//!
//! The kernels are unrolled in their source, so this asks the graphics driver to unroll no further.

use std::collections::{HashMap, HashSet};

use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::failure::{Failure, Result};

const HEADER_WORDS: usize = 5;

const OP_TYPE_FLOAT: u32 = 22;
const OP_TYPE_POINTER: u32 = 32;
const OP_VARIABLE: u32 = 59;
const OP_LOAD: u32 = 61;
const OP_STORE: u32 = 62;
const OP_ACCESS_CHAIN: u32 = 65;
const OP_CONTROL_BARRIER: u32 = 224;
const OP_LOOP_MERGE: u32 = 246;
const OP_TYPE_MATRIX: u32 = 4456;
const OP_MATRIX_LOAD: u32 = 4457;
const OP_MATRIX_STORE: u32 = 4458;

const WORKGROUP_STORAGE: u32 = 4;
const DONT_UNROLL: u32 = 0x2;
const MAKE_POINTER_AVAILABLE: u32 = 0x8;
const MAKE_POINTER_VISIBLE: u32 = 0x10;
const NON_PRIVATE_POINTER: u32 = 0x20;

pub struct Translation {
    pub words: Vec<u32>,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
}

/// Parses and validates, with errors that quote the line at fault.
pub fn analyse(wgsl: &str) -> Result<(naga::Module, ModuleInfo)> {
    let module = naga::front::wgsl::parse_str(wgsl)
        .map_err(|error| Failure::new(error.emit_to_string(wgsl)))?;
    // naga takes every call's result as divergent, and so refuses matrices in nearly any loop.
    let checks = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
    let info = Validator::new(checks, Capabilities::all())
        .subgroup_stages(naga::valid::ShaderStages::COMPUTE)
        .subgroup_operations(naga::valid::SubgroupOperationSet::all())
        .validate(&module)
        .map_err(|error| Failure::new(error.emit_to_string(wgsl)))?;
    Ok((module, info))
}

pub fn translate(wgsl: &str) -> Result<Translation> {
    let (module, info) = analyse(wgsl)?;
    let options = spv::Options {
        lang_version: (1, 6),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        use_storage_input_output_16: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(Failure::new)?;
    Ok(Translation {
        words: forbid_unrolling(&mark_workgroup_accesses(&retype_packed_fragments(&words))),
        workgroup_size: module.entry_points[0].workgroup_size,
        workgroup_bytes: module
            .global_variables
            .iter()
            .filter(|(handle, variable)| {
                variable.space == naga::AddressSpace::WorkGroup
                    && !info.get_entry_point(0)[*handle].is_empty()
            })
            .map(|(_, variable)| {
                module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(16)
            })
            .sum(),
    })
}

fn instructions(words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let (instruction, tail) = rest.split_at((*rest.first()? >> 16) as usize);
        rest = tail;
        Some((instruction[0] & 0xFFFF, &instruction[1..]))
    })
}

fn push(module: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    module.push(opcode | ((operands.len() as u32 + 1) << 16));
    module.extend_from_slice(operands);
}

fn retype_packed_fragments(words: &[u32]) -> Vec<u32> {
    let declared = |wanted| {
        instructions(words)
            .filter(move |(opcode, _)| *opcode == wanted)
            .map(|(_, operands)| operands)
    };
    let is_half = |id| declared(OP_TYPE_FLOAT).any(|operands| operands == [id, 16]);

    // A matrix type's operands are its id, its scalar type, and then its scope, shape and role.
    let mut halves_for = HashMap::new();
    for packed in declared(OP_TYPE_MATRIX).filter(|operands| !is_half(operands[1])) {
        let named = declared(OP_TYPE_MATRIX)
            .find(|operands| is_half(operands[1]) && operands[2..] == packed[2..]);
        halves_for.extend(named.map(|named| (packed[0], named[0])));
    }

    let mut module = words[..HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(words) {
        match (opcode, operands.first().and_then(|id| halves_for.get(id))) {
            (OP_TYPE_MATRIX, Some(_)) => {}
            (OP_MATRIX_LOAD, Some(&halves)) => {
                push(&mut module, opcode, &[&[halves], &operands[1..]].concat())
            }
            _ => push(&mut module, opcode, operands),
        }
    }
    module
}

fn forbid_unrolling(words: &[u32]) -> Vec<u32> {
    let mut module = words[..HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(words) {
        match (opcode, operands) {
            (OP_LOOP_MERGE, &[merge, next, _]) => {
                push(&mut module, opcode, &[merge, next, DONT_UNROLL])
            }
            _ => push(&mut module, opcode, operands),
        }
    }
    module
}

fn mark_workgroup_accesses(words: &[u32]) -> Vec<u32> {
    // A barrier's first operand is the constant for the workgroup scope, which the marks need too.
    let Some((_, &[scope, ..])) =
        instructions(words).find(|(opcode, _)| *opcode == OP_CONTROL_BARRIER)
    else {
        return words.to_vec();
    };
    let mut workgroup_ids = HashSet::new(); // of pointer types, and of pointers
    let mut marked = words[..HEADER_WORDS].to_vec();
    for (opcode, operands) in instructions(words) {
        let mark = match (opcode, operands) {
            (OP_TYPE_POINTER, &[id, WORKGROUP_STORAGE, _]) => {
                workgroup_ids.insert(id);
                None
            }
            (OP_VARIABLE | OP_ACCESS_CHAIN, &[pointer_type, id, ..])
                if workgroup_ids.contains(&pointer_type) =>
            {
                workgroup_ids.insert(id);
                None
            }
            (OP_LOAD, &[_, _, pointer]) | (OP_MATRIX_LOAD, &[_, _, pointer, _, _]) => {
                workgroup_ids.contains(&pointer).then_some(MAKE_POINTER_VISIBLE)
            }
            (OP_STORE, &[pointer, _]) | (OP_MATRIX_STORE, &[pointer, _, _, _]) => {
                workgroup_ids.contains(&pointer).then_some(MAKE_POINTER_AVAILABLE)
            }
            _ => None,
        };
        match mark {
            Some(mark) => push(
                &mut marked,
                opcode,
                &[operands, &[mark | NON_PRIVATE_POINTER, scope]].concat(),
            ),
            None => push(&mut marked, opcode, operands),
        }
    }
    marked
}
