"""The paper's network written the plain way, with a module for each pathway and autograd."""

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mish, one_hot


class Pathway(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        # nn.Linear warns when asked to draw weights for no inputs, as an empty leaf has.
        self.weight = nn.Parameter(torch.zeros(width, inputs))
        self.bias = nn.Parameter(torch.zeros(width))
        self.norm = nn.BatchNorm1d(width)
        self.head = nn.Linear(width, 1)


class Oracle(nn.Module):
    """A copy of a PaperNetwork. Its shapes come from the blueprint alone, and only its numbers are copied."""

    def __init__(self, network, settings):
        super().__init__()
        blueprint = network.blueprint
        self.hierarchy = hierarchy = blueprint.hierarchy
        self.scaling = network.mean, network.scale
        self.mask = network.mask
        self.columns, self.pathways = {}, nn.ModuleList()
        inputs = blueprint.genes + blueprint.targets
        for pathway, children in hierarchy.children.items():
            columns = [column for column, gene in enumerate(inputs) if gene in hierarchy.genes[pathway]]
            if settings.width_rule == "code":
                width = int(0.2 * len(children or columns))
            else:
                width = (3 * len({inputs[column] for column in columns}) + 9) // 10
            below = [len(self.pathways[hierarchy.position[child]].bias) for child in children]
            self.columns[pathway] = torch.tensor(columns, dtype=torch.int64, device=self.mask.device)
            self.pathways.append(Pathway(sum(below) if children else len(columns), max(10, width)))
        self.to(self.mask.device, network.weights.dtype)
        for tensors, numbers in (
            (self.in_network_order(), network.weights),
            ([pathway.norm.running_mean for pathway in self.pathways], network.running_mean),
            ([pathway.norm.running_var for pathway in self.pathways], network.running_variance),
        ):
            for tensor, part in zip(tensors, numbers.split([t.numel() for t in tensors]), strict=True):
                tensor.detach().copy_(part.detach().view_as(tensor))

    def in_network_order(self):
        names = ("weight", "bias", "norm.weight", "norm.bias", "head.weight", "head.bias")
        return [pathway.get_parameter(name) for name in names for pathway in self.pathways]

    def inputs(self, expression, targets):
        mean, scale = self.scaling
        scores = ((expression - mean) / scale).nan_to_num()
        return torch.cat([scores * self.mask[targets], one_hot(targets, len(self.mask))], dim=1)

    def forward(self, inputs, dropout=None, activation=mish):
        """Each pathway's logit and states. ``dropout`` is a function of a pathway's position and outputs."""
        outputs, logits, states = {}, [], []
        for position, (name, children) in enumerate(self.hierarchy.children.items()):
            pathway = self.pathways[position]
            read = torch.cat([outputs[child] for child in children], 1) if children else inputs[:, self.columns[name]]
            states.append(activation(nn.functional.linear(read, pathway.weight, pathway.bias)))
            outputs[name] = pathway.norm(states[-1])
            if dropout:
                outputs[name] = dropout(position, outputs[name])
            logits.append(pathway.head(outputs[name])[:, 0])
        return logits, states

    def learn(self, expression, batch, dropout):
        """Set the gradients for a batch, and return the root's loss."""
        self.train().zero_grad()
        logits, _ = self(self.inputs(expression[batch.lines], batch.targets), dropout)
        losses = [binary_cross_entropy_with_logits(logit, batch.labels, batch.weights) for logit in logits]
        (losses[-1] + 0.3 * sum(losses[:-1])).backward()
        return losses[-1].detach()

    @torch.no_grad()
    def logits(self, expression):
        """The root's logit, lines × targets."""
        targets = torch.arange(len(self.mask), device=expression.device)
        inputs = self.inputs(expression.repeat_interleave(len(targets), 0), targets.repeat(len(expression)))
        return self.eval()(inputs)[0][-1].view(len(expression), len(targets))
