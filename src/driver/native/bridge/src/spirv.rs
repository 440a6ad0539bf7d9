//! Translates matrix kernels to SPIR-V that is right under the Vulkan memory model.
//!
//! Cooperative matrices switch naga's output to that model, where a barrier orders only accesses
//! that are marked as shared. naga marks none, so this adds the marks for workgroup memory.

use std::collections::HashSet;

use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::failure::{Failure, Result};

const HEADER_WORDS: usize = 5;

const OP_TYPE_POINTER: u32 = 32;
const OP_VARIABLE: u32 = 59;
const OP_LOAD: u32 = 61;
const OP_STORE: u32 = 62;
const OP_ACCESS_CHAIN: u32 = 65;
const OP_CONTROL_BARRIER: u32 = 224;
const OP_MATRIX_LOAD: u32 = 4457;
const OP_MATRIX_STORE: u32 = 4458;

const WORKGROUP_STORAGE: u32 = 4;
const MAKE_POINTER_AVAILABLE: u32 = 0x8;
const MAKE_POINTER_VISIBLE: u32 = 0x10;
const NON_PRIVATE_POINTER: u32 = 0x20;

pub struct Translation {
    pub words: Vec<u32>,
    pub workgroup_size: [u32; 3],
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
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        use_storage_input_output_16: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(Failure::new)?;
    Ok(Translation {
        words: mark_workgroup_accesses(&words),
        workgroup_size: module.entry_points[0].workgroup_size,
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
        let start = marked.len();
        marked.push(opcode);
        marked.extend_from_slice(operands);
        if let Some(mark) = mark {
            marked.extend([mark | NON_PRIVATE_POINTER, scope]);
        }
        marked[start] |= ((marked.len() - start) as u32) << 16;
    }
    marked
}
