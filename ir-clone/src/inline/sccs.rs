//! The strongly connected components of a set of calls.

use hashbrown::HashMap;
use ir_core::FunctionId;

/// Numbers the components bottom-up: a callee has a smaller number than its caller, or the same if it leads back to it.
pub(super) fn bottom_up(calls: impl Iterator<Item = (FunctionId, FunctionId)>) -> HashMap<FunctionId, usize> {
    let (mut nodes, mut callees) = (HashMap::new(), Vec::<Vec<usize>>::new());
    for (caller, callee) in calls {
        let [caller, callee] = [caller, callee].map(|function| {
            *nodes.entry(function).or_insert_with(|| {
                callees.push(Vec::new());
                callees.len() - 1
            })
        });
        callees[caller].push(callee);
    }
    let components = components(&callees);
    nodes.values_mut().for_each(|node| *node = components[*node]);
    nodes
}

/// Gabow's path-based search.
fn components(successors: &[Vec<usize>]) -> Vec<usize> {
    // The nodes with no component yet, the place of each among them, and the places at which a component may start.
    let (mut open, mut places, mut starts) = (Vec::new(), vec![None; successors.len()], Vec::new());
    let (mut components, mut count) = (vec![usize::MAX; successors.len()], 0);
    for root in 0..successors.len() {
        let mut path = Vec::from_iter(places[root].is_none().then(|| (root, successors[root].iter())));
        while let Some((node, rest)) = path.last_mut() {
            let place = *places[*node].get_or_insert_with(|| {
                starts.push(open.len());
                open.push(*node);
                open.len() - 1
            });
            match rest.next().map(|&next| (next, places[next])) {
                Some((next, None)) => path.push((next, successors[next].iter())),
                Some((next, Some(earlier))) if components[next] == usize::MAX => {
                    starts.truncate(starts.partition_point(|&start| start <= earlier));
                }
                Some(_) => {}
                None => {
                    path.pop();
                    if starts.pop_if(|start| *start == place).is_some() {
                        open.drain(place..).for_each(|member| components[member] = count);
                        count += 1;
                    }
                }
            }
        }
    }
    components
}

#[test]
fn cycles_share_a_number_and_callees_come_first() {
    let successors = [vec![1], vec![2, 4], vec![1, 3], vec![3], vec![2], vec![0, 3]];
    assert_eq!(components(&successors), [2, 1, 1, 0, 1, 3]);
}
